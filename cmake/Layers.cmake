# Makes the library sylvite_NAME from the sources under `folder`, whose last part is NAME. `kind` is
# STATIC or OBJECT, `profile` is one of HostCode.cmake's, and the further arguments are the layers
# and libraries that its headers need.
function(sylvite_add_layer folder kind profile)
    cmake_path(GET folder FILENAME name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "_main\\.cpp$")
    add_library(sylvite_${name} ${kind} ${sources})
    target_link_libraries(sylvite_${name} PUBLIC ${ARGN})
    sylvite_use_profile(${profile} sylvite_${name})
endfunction()
