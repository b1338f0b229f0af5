set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

sylvite_add_pipeline(frame_to_tensor frame_to_tensor.syl)
add_executable(prepare_frame prepare_frame.c)
target_link_libraries(prepare_frame PRIVATE frame_to_tensor)

add_executable(own_generator own_generator.cpp)
target_link_libraries(own_generator PRIVATE Sylvite::algorithms)
target_compile_options(own_generator PRIVATE -O0)
