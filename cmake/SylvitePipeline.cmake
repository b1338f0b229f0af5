# sylvite_add_pipeline(TARGET FILE.syl [GRAD] [NAME name] [FOR target] [SCHEDULE record.json...])
#
# Makes TARGET a library to link: it has the pipeline's header, its kernels and the runtime core.
# FOR is sylvite-gen's --target. A record that does not apply is reported, and the default used.
# The library is made again when FILE.syl or a file that it imports changes.

# CMake then rewrites the depfile's absolute paths into those by which Ninja knows the files.
cmake_policy(SET CMP0116 NEW)

function(sylvite_add_pipeline target file)
    cmake_parse_arguments(PARSE_ARGV 2 given "GRAD" "NAME;FOR" "SCHEDULE")
    if(given_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "sylvite_add_pipeline does not take ${given_UNPARSED_ARGUMENTS}")
    endif()
    cmake_path(ABSOLUTE_PATH file)
    if(NOT given_NAME)
        cmake_path(GET file STEM LAST_ONLY given_NAME)
    endif()
    string(REGEX REPLACE "[^A-Za-z0-9]" "_" name "${given_NAME}")
    if(NOT given_FOR)
        set(given_FOR x86-64)
        if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
            set(given_FOR arm64)
        endif()
    endif()
    set(flags --name ${name} --target ${given_FOR})
    if(given_GRAD)
        list(APPEND flags --grad)
    endif()
    set(records "")
    foreach(record IN LISTS given_SCHEDULE)
        cmake_path(ABSOLUTE_PATH record)
        list(APPEND records "${record}")
        list(APPEND flags --try-schedule "${record}")
    endforeach()

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.pipeline")
    set(libraries "${folder}/lib${name}.a" "${folder}/libsylvite_core.a")
    add_custom_command(
        OUTPUT ${libraries} "${folder}/${name}.h"
        COMMAND Sylvite::gen compile "${file}" -o "${folder}" --depfile "${folder}/${name}.d" ${flags}
        DEPFILE "${folder}/${name}.d"
        DEPENDS Sylvite::gen "${file}" ${records}
        COMMENT "Compiling the pipeline ${name}"
        VERBATIM)
    add_custom_target(${target}_compiled DEPENDS ${libraries})
    find_package(Threads REQUIRED)
    add_library(${target} INTERFACE)
    add_dependencies(${target} ${target}_compiled)
    target_include_directories(${target} INTERFACE "${folder}")
    target_link_libraries(${target} INTERFACE ${libraries} stdc++ Threads::Threads ${CMAKE_DL_LIBS} m)
endfunction()
