# A user's project, which `run` builds against an install tree.
cmake_minimum_required(VERSION 3.20)
project(User LANGUAGES C)

find_package(Sylvite 0.1 REQUIRED)
sylvite_add_pipeline(doubled doubled.syl)

foreach(library runtime runtime_shared)
    add_executable(with_${library} main.c)
    target_link_libraries(with_${library} PRIVATE doubled Sylvite::${library})
endforeach()

add_executable(max_pool max_pool.c)
target_link_libraries(max_pool PRIVATE Sylvite::runtime)
