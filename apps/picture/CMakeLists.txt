add_library(sylvite_picture STATIC meaning.cpp samples.cpp)
target_link_libraries(sylvite_picture PUBLIC sylvite)
# These loops touch every sample, and are vectorised only at this level.
set_source_files_properties(samples.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
