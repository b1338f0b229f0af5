# What sylvite-filter and `sylvite-gen run` share: files, folders and strips.
add_library(sylvite_jobs STATIC folder.cpp job.cpp strips.cpp)
target_link_libraries(sylvite_jobs PUBLIC sylvite_imageio)
sylvite_use_profile(light sylvite_jobs)
sylvite_compile_together(sylvite_jobs jobs folder.cpp job.cpp strips.cpp)
