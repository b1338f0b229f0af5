add_executable(foreign_generator foreign_generator.cpp)
target_link_libraries(foreign_generator PRIVATE Halide::Halide)
sylvite_use_profile(halide foreign_generator)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(foreign_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_custom_command(OUTPUT foreign.o COMMAND foreign_generator foreign.o DEPENDS foreign_generator)

add_executable(c_api c_api.c foreign.o)
target_link_libraries(c_api PRIVATE sylvite Halide::Runtime)
add_test(NAME CApi.WorksBesideAnotherHalideRuntime COMMAND c_api)

add_executable(earlier_structs earlier_structs.c)
target_link_libraries(earlier_structs PRIVATE sylvite_shared)
add_test(NAME CApi.TakesTheStructsOfEarlierRevisions COMMAND earlier_structs)
