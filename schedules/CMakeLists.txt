sylvite_add_layer("${CMAKE_CURRENT_SOURCE_DIR}" STATIC halide sylvite_algorithms sylvite_descriptions)
file(GLOB_RECURSE tiles *.cpp)
file(GLOB vectors gpu/vectors/*.cpp)
foreach(group tiles vectors)
    sylvite_compile_together(sylvite_schedules ${group} ${${group}})
endforeach()
# Writing out a thread is the one part of the compiler whose time is not spent inside libHalide.
sylvite_compile_with(-O2 gpu/vectors/values.cpp)
