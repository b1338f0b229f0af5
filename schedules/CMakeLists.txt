sylvite_add_layer("${CMAKE_CURRENT_SOURCE_DIR}" STATIC halide sylvite_algorithms sylvite_descriptions)
set_target_properties(sylvite_schedules PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
