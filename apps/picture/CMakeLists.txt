add_library(sylvite_picture STATIC meaning.cpp samples.cpp)
target_link_libraries(sylvite_picture PUBLIC sylvite)
sylvite_use_profile(light sylvite_picture)
# These loops touch every sample, and are vectorised only at this level.
sylvite_compile_with("-O3;-fno-trapping-math" samples.cpp)
