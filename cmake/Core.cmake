# The runtime core that sylvite-gen copies beside each pipeline, under lib/sylvite.

set(SYLVITE_DATA "${PROJECT_BINARY_DIR}/lib/sylvite")
configure_file("${SYLVITE_DLPACK}" "${SYLVITE_DATA}/include/dlpack/dlpack.h" COPYONLY)
configure_file(include/sylvite/core.h "${SYLVITE_DATA}/include/sylvite/core.h" COPYONLY)

add_library(sylvite_core_archive STATIC ${core_objects} ${halide_objects})
add_dependencies(sylvite_core_archive sylvite_halide_runtime)
set_target_properties(sylvite_core_archive PROPERTIES OUTPUT_NAME sylvite_core
                      ARCHIVE_OUTPUT_DIRECTORY "${SYLVITE_DATA}/${SYLVITE_ARCHITECTURE}")

find_program(SYLVITE_ARM64_CXX aarch64-linux-gnu-g++ DOC "Builds the core for --target arm64")
if(SYLVITE_ARM64_CXX AND NOT SYLVITE_ARCHITECTURE STREQUAL "arm-64")
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/arm-64")
    file(MAKE_DIRECTORY "${folder}/include" "${SYLVITE_DATA}/arm-64")
    # fmt's own folder alone, so that the host's other headers stay out of reach.
    find_path(SYLVITE_FMT_INCLUDE fmt/format.h REQUIRED)
    file(CREATE_LINK "${SYLVITE_FMT_INCLUDE}/fmt" "${folder}/include/fmt" SYMBOLIC)
    set(objects "${folder}/halide_runtime.o" "${folder}/repack_baseline.o")
    add_custom_command(OUTPUT ${objects} COMMAND generate_runtime "${folder}" arm-64-linux DEPENDS generate_runtime)
    foreach(source IN LISTS core_sources)
        cmake_path(GET source STEM stem)
        add_custom_command(
            OUTPUT "${folder}/${stem}.o"
            COMMAND "${SYLVITE_ARM64_CXX}" -std=c++20 -O2 -fPIC -ffunction-sections -fdata-sections
                    -DFMT_HEADER_ONLY "-DSYLVITE_VERSION=\"${PROJECT_VERSION}\""
                    "-I${PROJECT_SOURCE_DIR}" "-I${CMAKE_CURRENT_SOURCE_DIR}/include"
                    "-I${SYLVITE_DATA}/include" "-I${folder}/include"
                    "-I$<TARGET_PROPERTY:Halide::Runtime,INTERFACE_INCLUDE_DIRECTORIES>"
                    -MD -MF "${folder}/${stem}.d" -c "${source}" -o "${folder}/${stem}.o"
            DEPFILE "${folder}/${stem}.d"
            DEPENDS "${source}"
            VERBATIM)
        list(APPEND objects "${folder}/${stem}.o")
    endforeach()
    set(archive "${SYLVITE_DATA}/arm-64/libsylvite_core.a")
    add_custom_command(
        OUTPUT "${archive}"
        COMMAND ${CMAKE_COMMAND} -E rm -f "${archive}"
        COMMAND ${CMAKE_AR} rcs "${archive}" ${objects}
        DEPENDS ${objects})
    add_custom_target(sylvite_core_arm64 ALL DEPENDS "${archive}")
endif()
