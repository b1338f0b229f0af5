find_package(benchmark REQUIRED)

add_executable(sylvite-time time_chain.cpp)
target_link_libraries(sylvite-time PRIVATE sylvite_language sylvite CLI11::CLI11 benchmark::benchmark)

add_library(sylvite_bridge MODULE bridge.cpp)
target_link_libraries(sylvite_bridge PRIVATE sylvite_language sylvite Halide::Runtime)

add_executable(fma_peak fma_peak.cpp)
target_link_libraries(fma_peak PRIVATE Halide::Halide)
target_compile_options(fma_peak PRIVATE -O0)
set_target_properties(fma_peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_custom_target(sylvite_bench DEPENDS sylvite-gen sylvite-time sylvite_bridge fma_peak)
