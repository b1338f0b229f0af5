find_package(benchmark REQUIRED)

add_executable(sylvite-time time_chain.cpp)
target_link_libraries(sylvite-time PRIVATE sylvite_syntax sylvite CLI11::CLI11 benchmark::benchmark)

add_executable(sylvite-tiny-calls tiny_call.cpp)
target_link_libraries(sylvite-tiny-calls PRIVATE sylvite benchmark::benchmark)

add_library(sylvite_bridge MODULE bridge.cpp)
target_link_libraries(sylvite_bridge PRIVATE sylvite_loader sylvite_syntax sylvite Halide::Runtime)

add_executable(fma_peak fma_peak.cpp)
target_link_libraries(fma_peak PRIVATE Halide::Halide)
sylvite_use_profile(halide fma_peak)
set_target_properties(fma_peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_custom_target(sylvite_bench DEPENDS sylvite-gen sylvite-time sylvite-tiny-calls sylvite_bridge fma_peak)

if(SYLVITE_GPU)
    add_library(sylvite_recorder SHARED recording_driver.cpp)
    set_target_properties(sylvite_recorder PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                          LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/recorder")
    add_custom_target(sylvite_gpu_report DEPENDS sylvite-gen sylvite_bridge sylvite_recorder)

    add_executable(generate_device_peak device_peak.cpp)
    target_link_libraries(generate_device_peak PRIVATE sylvite_emit)
    sylvite_use_profile(halide generate_device_peak)
    set_target_properties(generate_device_peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    add_custom_command(
        OUTPUT peak_on_cuda.o peak_on_opencl.o
        COMMAND generate_device_peak cuda peak_on_cuda.o
        COMMAND generate_device_peak opencl peak_on_opencl.o
        DEPENDS generate_device_peak)

    sylvite_add_pipeline(timed_unsharp unsharp.syl FOR cpu,cuda,opencl)
    sylvite_add_pipeline(timed_harris harris.syl FOR cpu,cuda,opencl)
    add_executable(sylvite-device-bench device_bench.cpp peak_on_cuda.o peak_on_opencl.o)
    target_link_libraries(sylvite-device-bench PRIVATE sylvite_syntax sylvite timed_unsharp timed_harris
                          Halide::Runtime CLI11::CLI11)

    # Python finds the pipelines beside the operators.
    target_link_libraries(sylvite_bridge PRIVATE timed_unsharp timed_harris)
    target_link_options(sylvite_bridge PRIVATE LINKER:-u,unsharp,-u,harris)
endif()
