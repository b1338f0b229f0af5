add_library(sylvite_chain STATIC adapter.cpp chain.cpp step.cpp)
target_link_libraries(sylvite_chain PUBLIC sylvite_syntax sylvite_picture)
# Its loops touch every sample, and are vectorised only at this level.
sylvite_compile_with("-O3;-fno-trapping-math" adapter.cpp)

add_executable(sylvite-filter main.cpp completion.cpp page.cpp reduced_resize.cpp strip_step.cpp thumbnail.cpp)
target_link_libraries(sylvite-filter PRIVATE sylvite_chain sylvite_jobs Halide::Runtime CLI11::CLI11)
sylvite_compile_with("-O3;-fno-trapping-math" reduced_resize.cpp)
# The time of a job is spent in codecs and kernels.
sylvite_use_profile(light sylvite_chain sylvite-filter)
sylvite_compile_with(-O0 main.cpp)
sylvite_compile_together(sylvite-filter pages completion.cpp page.cpp strip_step.cpp thumbnail.cpp)
