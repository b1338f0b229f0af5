# Which SIMD levels are built, and the rules that turn a family's generator into objects.

# A family is generators/aot/kernels/FAMILY.cpp, and gives the header kernels/FAMILY.h.
file(GLOB SYLVITE_FAMILIES CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/generators/aot/kernels"
     "${PROJECT_SOURCE_DIR}/generators/aot/kernels/*.cpp")
list(TRANSFORM SYLVITE_FAMILIES REPLACE "\\.cpp$" "")

# Levels are the numbers of sylvite_simd.
set(SYLVITE_WIDEST_LEVEL 1)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(SYLVITE_WIDEST_LEVEL 3)
    if(SYLVITE_HOST_ONLY)
        file(STRINGS /proc/cpuinfo cpu_flags REGEX "^flags" LIMIT_COUNT 1)
        if(NOT cpu_flags MATCHES "avx2")
            set(SYLVITE_WIDEST_LEVEL 1)
        elseif(NOT cpu_flags MATCHES "avx512bw")
            set(SYLVITE_WIDEST_LEVEL 2)
        endif()
    endif()
endif()
if(SYLVITE_HOST_ONLY)
    math(EXPR SYLVITE_BUILT_LEVELS "1 << ${SYLVITE_WIDEST_LEVEL}")
else()
    math(EXPR SYLVITE_BUILT_LEVELS "(2 << ${SYLVITE_WIDEST_LEVEL}) - 2")
endif()

set(SYLVITE_GENERATED "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${SYLVITE_GENERATED}/kernels")

# Appends the family's table to `tables`, and an object for each level to `objects`.
function(sylvite_generate_family family tables objects)
    set(stem "${SYLVITE_GENERATED}/kernels/${family}")
    set(generator generate_${family})
    add_custom_command(
        OUTPUT "${stem}.h"
        COMMAND ${generator} --levels ${SYLVITE_BUILT_LEVELS} --table "${stem}.h"
        DEPENDS ${generator})
    list(APPEND ${tables} "${stem}.h")
    foreach(level RANGE 1 ${SYLVITE_WIDEST_LEVEL})
        add_custom_command(
            OUTPUT "${stem}_${level}.o"
            COMMAND ${generator} --levels ${SYLVITE_BUILT_LEVELS} --level ${level}
                    --cache "${SYLVITE_KERNEL_CACHE}" --archive "${stem}_${level}.a"
            COMMAND ${CMAKE_LINKER} -r -z noexecstack --whole-archive "${stem}_${level}.a"
                    -o "${stem}_${level}.o"
            BYPRODUCTS "${stem}_${level}.a"
            DEPENDS ${generator}
            COMMENT "Compiling the ${family} kernels of SIMD level ${level}")
        list(APPEND ${objects} "${stem}_${level}.o")
    endforeach()
    return(PROPAGATE ${tables} ${objects})
endfunction()
