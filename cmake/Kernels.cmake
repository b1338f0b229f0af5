# Which targets are built, and the rule that runs a generator.

set(SYLVITE_ARCHITECTURE arm-64)
set(levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(SYLVITE_ARCHITECTURE x86-64)
    set(levels baseline avx2 avx512)
    if(SYLVITE_HOST_ONLY)
        file(STRINGS /proc/cpuinfo cpu_flags REGEX "^flags" LIMIT_COUNT 1)
        if(NOT cpu_flags MATCHES "avx2")
            set(levels baseline)
        elseif(NOT cpu_flags MATCHES "avx512bw")
            set(levels avx2)
        else()
            set(levels avx512)
        endif()
    endif()
endif()
list(TRANSFORM levels PREPEND ${SYLVITE_ARCHITECTURE}-)
if(SYLVITE_GPU)
    list(APPEND levels cuda opencl)
endif()
list(JOIN levels , SYLVITE_BUILT_TARGETS)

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
        COMMAND ${generator} --targets ${SYLVITE_BUILT_TARGETS} --cache "${SYLVITE_KERNEL_CACHE}"
                --archive "${stem}.a" ${given_UNPARSED_ARGUMENTS}
        COMMAND ${CMAKE_LINKER} -r -z noexecstack --whole-archive "${stem}.a" -o "${stem}.o"
        BYPRODUCTS "${stem}.a"
        DEPENDS ${generator} ${given_DEPENDS}
        COMMENT "Compiling the kernels of ${name}")
endfunction()
