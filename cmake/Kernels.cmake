# Which levels are built, and the rules that turn a family's generator into objects.

# A family is generators/emit/kernels/FAMILY.cpp, and gives the header kernels/FAMILY.h.
file(GLOB SYLVITE_FAMILIES CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/generators/emit/kernels"
     "${PROJECT_SOURCE_DIR}/generators/emit/kernels/*.cpp")
list(TRANSFORM SYLVITE_FAMILIES REPLACE "\\.cpp$" "")

# Levels are numbered as in runtime/base/level.h.
set(SYLVITE_WIDEST_LEVEL 1)
set(SYLVITE_ARCHITECTURE arm-64)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(SYLVITE_ARCHITECTURE x86-64)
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

if(SYLVITE_GPU)
    math(EXPR SYLVITE_BUILT_LEVELS "${SYLVITE_BUILT_LEVELS} | 1 << 4 | 1 << 5")
endif()

set(SYLVITE_GENERATED "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${SYLVITE_GENERATED}/kernels")

# The further arguments are add_custom_command's, and are not needed where `file` can be copied.
function(sylvite_generate file)
    if(SYLVITE_KERNELS_FROM)
        string(REPLACE "${PROJECT_BINARY_DIR}" "${SYLVITE_KERNELS_FROM}" original "${file}")
        add_custom_command(OUTPUT "${file}" DEPENDS "${original}"
                           COMMAND ${CMAKE_COMMAND} -E copy_if_different "${original}" "${file}")
    else()
        add_custom_command(OUTPUT "${file}" ${ARGN})
    endif()
endfunction()

# Runs `generator` with the further arguments, and joins the kernels that it writes into STEM.o.
# DEPENDS names other files that it reads.
function(sylvite_generate_object generator stem)
    cmake_parse_arguments(PARSE_ARGV 2 given "" "" DEPENDS)
    cmake_path(GET stem FILENAME name)
    sylvite_generate(
        "${stem}.o"
        COMMAND ${generator} --levels ${SYLVITE_BUILT_LEVELS} --cache "${SYLVITE_KERNEL_CACHE}"
                --archive "${stem}.a" ${given_UNPARSED_ARGUMENTS}
        COMMAND ${CMAKE_LINKER} -r -z noexecstack --whole-archive "${stem}.a" -o "${stem}.o"
        BYPRODUCTS "${stem}.a"
        DEPENDS ${generator} ${given_DEPENDS}
        COMMENT "Compiling the kernels of ${name}")
endfunction()

function(sylvite_generate_table generator file)
    sylvite_generate("${file}" COMMAND ${generator} --levels ${SYLVITE_BUILT_LEVELS} --table "${file}"
                     DEPENDS ${generator})
endfunction()

# Appends the family's table to `tables`, and an object for each level to `objects`.
function(sylvite_generate_family family tables objects)
    set(stem "${SYLVITE_GENERATED}/kernels/${family}")
    sylvite_generate_table(generate_${family} "${stem}.h")
    list(APPEND ${tables} "${stem}.h")
    foreach(level RANGE 1 ${SYLVITE_WIDEST_LEVEL})
        sylvite_generate_object(generate_${family} "${stem}_${level}" --level ${level})
        list(APPEND ${objects} "${stem}_${level}.o")
    endforeach()
    return(PROPAGATE ${tables} ${objects})
endfunction()
