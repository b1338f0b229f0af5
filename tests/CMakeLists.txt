find_package(GTest REQUIRED)
include(GoogleTest)

sylvite_add_profile(test FLAGS -O1 HEADERS <gmock/gmock.h> <random> LIBRARIES GTest::gmock)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(sylvite_test_support STATIC ${support_sources})
target_link_libraries(sylvite_test_support
                      PUBLIC sylvite_chain sylvite_imageio Halide::Runtime GTest::gmock
                      PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(sylvite_test_support PUBLIC SYLVITE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           SYLVITE_BINARY_DIR="${PROJECT_BINARY_DIR}"
                           SYLVITE_BUILT_TARGETS="${SYLVITE_BUILT_TARGETS}")
sylvite_use_profile(test sylvite_test_support)

# One program for each folder. Further arguments are libraries.
function(sylvite_add_test_program folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE sylvite_test_support GTest::gtest_main ${ARGN})
    sylvite_use_profile(test test_${folder})
    set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

function(sylvite_add_tests folder)
    sylvite_add_test_program(${ARGV})
    gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 1200)
endfunction()

add_library(sylvite_failing_heap OBJECT support/heap/operator_new.cpp)
target_link_libraries(sylvite_failing_heap PRIVATE sylvite_test_support)
sylvite_use_profile(test sylvite_failing_heap)
sylvite_add_pipeline(filtered_sums generated/filtered_sums.syl GRAD FOR host)

sylvite_add_tests(generated sylvite_failing_heap filtered_sums)
sylvite_add_tests(language sylvite_loader sylvite_pipelines)
sylvite_add_tests(emit sylvite_pipelines sylvite_emit)
sylvite_add_tests(ops)
sylvite_add_tests(pipelines sylvite_loader sylvite_pipelines)
sylvite_add_tests(runtime)
sylvite_add_tests(stress sylvite_failing_heap)
sylvite_add_tests(tuning sylvite_tune)
add_subdirectory(embedding)
add_subdirectory(fuzz)

add_executable(test_link linker/link.cpp)
target_link_libraries(test_link PRIVATE sylvite_pipelines)
sylvite_use_profile(light test_link)
set_target_properties(test_link PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# It links only the runtime, so that little is compiled again for ThreadSanitizer.
add_executable(test_threads threads/concurrency_test.cpp)
target_link_libraries(test_threads PRIVATE sylvite GTest::gtest_main)
sylvite_use_profile(test test_threads)
set_target_properties(test_threads PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
gtest_discover_tests(test_threads DISCOVERY_MODE PRE_TEST)

# PoCL would otherwise compile a kernel again for each shape of block, and take time to vectorise it.
set(pocl POCL_WORK_GROUP_SPECIALIZATION=0 POCL_WORK_GROUP_METHOD=loops
    "POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl-cache" "SYLVITE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache")

find_package(Python REQUIRED COMPONENTS Interpreter)
set(pytest Python::Interpreter -m pytest -q -rs)

# Further arguments are the command, which runs in `environment`.
function(sylvite_add_command_test name environment)
    add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES TIMEOUT 2400
                         ENVIRONMENT "SYLVITE_BUILD=${PROJECT_BINARY_DIR};SYLVITE_CMAKE=${CMAKE_COMMAND};PYTHONPATH=${PROJECT_BINARY_DIR}/python;${environment}")
endfunction()

# Each file of tests that drive the programs is one test here.
file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
list(FILTER python_tests EXCLUDE REGEX "^devices/test_(checkers|report|sweep).py")
if(NOT SYLVITE_PYTHON)
    list(FILTER python_tests EXCLUDE REGEX "^python/")
endif()
# These link with the system's compiler, or measure or cap a process's memory.
if(SYLVITE_SANITIZE)
    list(FILTER python_tests EXCLUDE REGEX "test_(limits|linking|strided|symbols).py")
endif()
if(SYLVITE_SANITIZE OR SYLVITE_QUICK)
    list(FILTER python_tests EXCLUDE REGEX "test_thin.py")
endif()
foreach(file IN LISTS python_tests)
    sylvite_add_command_test(${file} "${pocl}" ${pytest} tests/${file})
endforeach()

# CTest starts the costliest tests first, and knows no costs before its first run.
foreach(file pipelines/test_gradients.py tuning/test_tune.py pipelines/test_degenerate.py
        pipelines/test_random_graphs.py pipelines/test_definitions.py pipelines/test_definition_gradients.py)
    set_tests_properties(${file} PROPERTIES COST 100)
endforeach()

if(NOT SYLVITE_GPU)
    return()
endif()

set(examples "${PROJECT_SOURCE_DIR}/apps/examples")
set(on_devices "")
foreach(example unsharp corners clean_page frame_to_tensor five_families)
    set(gradient "")
    if(example STREQUAL five_families)
        set(gradient GRAD)
    endif()
    sylvite_add_pipeline(${example}_on_devices "${examples}/${example}.syl" ${gradient} FOR cpu,cuda,opencl)
    list(APPEND on_devices ${example}_on_devices)
endforeach()
sylvite_add_test_program(devices ${on_devices})

add_library(fake_cuda SHARED cuda_calls/fake_driver.cpp cuda_calls/fake_rules.cpp)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fake_cuda")
if(SYLVITE_SANITIZE)
    # It has types of its own for the handles that callers hold as void *.
    target_compile_options(fake_cuda PRIVATE -fno-sanitize=function)
endif()
sylvite_add_pipeline(unsharp_on_cuda "${examples}/unsharp.syl" FOR cuda)
sylvite_add_tests(cuda_calls fake_cuda unsharp_on_cuda "${SYLVITE_ZLIB}")

# Those labelled `devices` reach every prebuilt device kernel, and the examples' fused ones. Those labelled
# `devices_again` repeat that work with another compiler or more cases, and only `./dev test-all`
# runs them. The further arguments are the command.
function(sylvite_add_device_test name label environment)
    sylvite_add_command_test(${name} "${environment}" ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS ${label} COST 200)
endfunction()

if(NOT SYLVITE_SANITIZE)
    set(checkers ${pytest} tests/devices/test_checkers.py -k)
    sylvite_add_device_test(devices/oclgrind devices "${pocl}" ${checkers} "not assembles")
    sylvite_add_device_test(devices/ptxas_sm_90 devices "${pocl}" ${checkers} sm_90)
    sylvite_add_device_test(devices/ptxas_sm_75 devices_again "${pocl}" ${checkers} sm_75)
    sylvite_add_device_test(devices/report devices "" ${pytest} tests/devices/test_report.py)
    sylvite_add_device_test(devices/sweep devices_again "${pocl}" ${pytest} tests/devices/test_sweep.py)
endif()

set(opencl "SYLVITE_TEST_DEVICE=opencl;${pocl}")
# Oclgrind runs these tests too.
set(every_kernel Kernels.OfEveryOperatorMatchTheCpu:KernelsOfCorrelation.*)
sylvite_add_device_test(opencl/devices devices "${opencl}" test_devices --gtest_filter=-${every_kernel})
sylvite_add_device_test(opencl/operators devices "${opencl}" test_ops)
sylvite_add_device_test(opencl/definitions devices "${opencl}" ${pytest} tests/pipelines/test_definitions.py)
sylvite_add_device_test(opencl/vectors devices "${opencl}" ${pytest} tests/pipelines/test_vectors.py -k "not threads_own")
sylvite_add_device_test(opencl/every_kernel devices_again "${opencl}" test_devices --gtest_filter=${every_kernel})
sylvite_add_device_test(opencl/shared_cases_fused devices_again "${opencl}"
                        test_pipelines --gtest_filter=*SharedCases)
foreach(file ops/test_filters.py ops/test_geometry.py ops/test_tone.py ops/test_nonlinear.py
        ops/test_warps.py ops/test_matching.py ops/test_alpha.py ops/test_histograms.py
        ops/test_non_finite.py ops/test_accuracy.py pipelines/test_language.py pipelines/test_gradients.py
        pipelines/test_operator_gradients.py pipelines/test_correlation_variants.py pipelines/test_degenerate.py
        pipelines/test_random_graphs.py pipelines/test_definition_gradients.py pipelines/test_programs.py
        pipelines/test_examples.py)
    sylvite_add_device_test(opencl/${file} devices_again "${opencl}" ${pytest} tests/${file})
endforeach()
