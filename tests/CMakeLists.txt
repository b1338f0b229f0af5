find_package(GTest REQUIRED)
include(GoogleTest)

add_compile_options(-O1)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(sylvite_test_support STATIC ${support_sources})
target_link_libraries(sylvite_test_support
                      PUBLIC sylvite_chain sylvite_imageio Halide::Runtime GTest::gmock
                      PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(sylvite_test_support PUBLIC SYLVITE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           SYLVITE_BINARY_DIR="${PROJECT_BINARY_DIR}"
                           SYLVITE_BUILT_LEVELS=${SYLVITE_BUILT_LEVELS})

# One program for each folder. Further arguments are libraries.
function(sylvite_add_tests folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE sylvite_test_support GTest::gtest_main ${ARGN})
    set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 1200)
endfunction()

sylvite_add_tests(language)
sylvite_add_tests(ops)
sylvite_add_tests(pipelines sylvite_pipelines)
sylvite_add_tests(runtime)
add_subdirectory(embedding)

# Each file of tests that drive the programs is one test here.
find_package(Python REQUIRED COMPONENTS Interpreter)
file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
foreach(file IN LISTS python_tests)
    add_test(NAME ${file} COMMAND Python::Interpreter -m pytest -q -rs tests/${file}
             WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${file} PROPERTIES ENVIRONMENT "SYLVITE_BUILD=${PROJECT_BINARY_DIR}"
                         TIMEOUT 1800)
endforeach()
