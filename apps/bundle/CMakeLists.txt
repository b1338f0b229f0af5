add_executable(sylvite-pack-sweep pack_sweep.cpp)
target_link_libraries(sylvite-pack-sweep PRIVATE sylvite_tune CLI11::CLI11)

# It measures as the tuner does, but must not link the compiler.
add_executable(sylvite-sweep sweep.cpp ../tune/noise.cpp ../pipelines/temporary_folder.cpp
               "${PROJECT_SOURCE_DIR}/generators/tuning/measure.cpp")
target_link_libraries(sylvite-sweep PRIVATE sylvite_loader sylvite_syntax sylvite Halide::Runtime CLI11::CLI11)

sylvite_use_profile(light sylvite-pack-sweep sylvite-sweep)
sylvite_compile_with(-O0 pack_sweep.cpp sweep.cpp)
set_target_properties(sylvite-pack-sweep sylvite-sweep PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_custom_target(sylvite_bundle)
add_dependencies(sylvite_bundle sylvite-pack-sweep sylvite-sweep sylvite-device-bench sylvite_bridge
                 test_devices test_ops)
if(SYLVITE_PYTHON)
    add_dependencies(sylvite_bundle sylvite_python)
endif()
