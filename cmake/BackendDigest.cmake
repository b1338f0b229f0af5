# The back end is all that Sylvite does to a kernel once it is defined: lowering passes, the
# compression of device source and the rewriting of objects. The kernel cache's key holds a digest
# of its sources.

# Sets `digest` for the kernels of `kind`, which is CPU or DEVICE, and `files` to what it covers.
function(sylvite_digest_backend root kind digest files)
    file(GLOB_RECURSE pending RELATIVE "${root}" "${root}/schedules/lowering/*")
    list(APPEND pending generators/emit/object_file.cpp generators/emit/symbol_table.cpp)
    if(kind STREQUAL DEVICE)
        list(APPEND pending generators/emit/device_source.cpp)
    else()
        list(FILTER pending EXCLUDE REGEX "^schedules/lowering/gpu")
    endif()
    # These two choose the steps. What they include defines kernels, and the key has each definition.
    set(found generators/emit/kernel_cache.cpp generators/emit/signature.cpp)
    while(pending)
        list(POP_FRONT pending file)
        if(NOT file IN_LIST found AND EXISTS "${root}/${file}")
            list(APPEND found ${file})
            file(STRINGS "${root}/${file}" includes REGEX "^#include \"")
            list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
            list(APPEND pending ${includes})
        endif()
    endwhile()
    # It only lists names.
    list(REMOVE_ITEM found generators/algorithms/halide_internal.h)
    set(hashes "")
    foreach(file IN LISTS found)
        file(SHA256 "${root}/${file}" hash)
        string(APPEND hashes ${hash})
    endforeach()
    string(SHA256 hash "${hashes}")
    list(TRANSFORM found PREPEND "${root}/")
    set(${digest} ${hash} PARENT_SCOPE)
    set(${files} "${found}" PARENT_SCOPE)
endfunction()
