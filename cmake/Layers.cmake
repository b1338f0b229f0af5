# Makes the library sylvite_FOLDER from the sources under FOLDER. `kind` is STATIC or OBJECT.
function(sylvite_add_layer folder kind)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "_main\\.cpp$")
    add_library(sylvite_${folder} ${kind} ${sources})
endfunction()
