add_executable(sylvite-describe describe/main.cpp describe/c_api.cpp describe/cpp_api.cpp)
target_link_libraries(sylvite-describe PRIVATE sylvite_descriptions)

file(GLOB imageio_sources CONFIGURE_DEPENDS imageio/*.cpp)
add_library(sylvite_imageio STATIC ${imageio_sources})
target_link_libraries(sylvite_imageio PUBLIC sylvite PRIVATE PNG::PNG)

add_library(sylvite_chain STATIC filter/chain.cpp)
target_link_libraries(sylvite_chain PUBLIC sylvite_language sylvite)

add_executable(sylvite-filter filter/main.cpp)
target_link_libraries(sylvite-filter PRIVATE sylvite_chain sylvite_imageio CLI11::CLI11)

if(SYLVITE_BUILD_TESTS)
    add_subdirectory(bench)
endif()

add_custom_target(sylvite_demo DEPENDS sylvite-filter)
