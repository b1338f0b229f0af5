add_executable(sylvite-describe describe/main.cpp describe/c_api.cpp describe/cpp_api.cpp)
target_link_libraries(sylvite-describe PRIVATE sylvite_descriptions)
