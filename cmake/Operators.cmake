# What is generated for each operator. A static program takes whole members of libsylvite.a, so each
# kernel is a member, and so is each operator's table together with its entry points.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS catalogue/operators.def)
file(STRINGS catalogue/operators.def every_operator REGEX "^SYLVITE_")
file(STRINGS catalogue/operators.def public_operators REGEX "^SYLVITE_OPERATOR")
foreach(names every_operator public_operators)
    list(TRANSFORM ${names} REPLACE ".*\\((.*)\\).*" "\\1")
endforeach()
list(TRANSFORM every_operator REPLACE ".+" "${SYLVITE_GENERATED}/tables/\\0.cpp" OUTPUT_VARIABLE tables)
list(TRANSFORM public_operators REPLACE ".+" "${SYLVITE_GENERATED}/entry_points/\\0.cpp" OUTPUT_VARIABLE entry_points)

file(GLOB records CONFIGURE_DEPENDS "${SYLVITE_RECORDS}/*.json")
# The list changes when a record is removed.
file(CONFIGURE OUTPUT "${SYLVITE_GENERATED}/records.txt" CONTENT "${records}")
set(generator_inputs generate_prebuilt ${records} "${SYLVITE_GENERATED}/records.txt")

sylvite_generate(
    "${tables}"
    COMMAND generate_prebuilt --targets ${SYLVITE_BUILT_TARGETS} --tables "${SYLVITE_GENERATED}/tables"
    DEPENDS ${generator_inputs}
    COMMENT "Writing the operators' tables")
sylvite_generate(
    "${entry_points}"
    COMMAND sylvite-describe entry-points "${SYLVITE_GENERATED}/entry_points"
    DEPENDS sylvite-describe
    COMMENT "Writing the operators' entry points")
add_library(sylvite_operators OBJECT ${tables} ${entry_points})
target_link_libraries(sylvite_operators PRIVATE sylvite_dispatch)
sylvite_use_profile(call sylvite_operators)
foreach(source IN LISTS tables entry_points)
    cmake_path(GET source STEM group)
    if(SYLVITE_QUICK)
        set(group operators)
    endif()
    sylvite_compile_together(sylvite_operators ${group} "${source}")
endforeach()

# Compiles the kernels, and makes each a member of the static library `library`.
function(sylvite_add_kernels library)
    set(kernels "${SYLVITE_GENERATED}/kernels.a")
    # Halide and LLVM chase pointers through a large heap, which huge pages make quicker.
    sylvite_generate(
        "${kernels}"
        COMMAND ${CMAKE_COMMAND} -E env GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=4096
                $<TARGET_FILE:generate_prebuilt> --targets ${SYLVITE_BUILT_TARGETS}
                --cache "${SYLVITE_KERNEL_CACHE}" --archive "${kernels}"
        DEPENDS ${generator_inputs}
        COMMENT "Compiling the kernels")
    # CMake remakes a static library only for an object, so an empty one follows the kernels.
    set(follower "${SYLVITE_GENERATED}/kernels_changed.cpp")
    add_custom_command(OUTPUT "${follower}" COMMAND ${CMAKE_COMMAND} -E touch "${follower}"
                       DEPENDS "${kernels}" VERBATIM)
    target_sources(${library} PRIVATE "${follower}")
    # Only ar's script language can copy members between archives, and it has no quoting for paths.
    set(script "${SYLVITE_GENERATED}/add_kernels.ar")
    file(CONFIGURE OUTPUT "${script}" CONTENT
         "CREATE lib/lib${library}.a\nADDLIB lib/lib${library}.a\nADDLIB generated/kernels.a\nSAVE\n")
    add_custom_command(TARGET ${library} POST_BUILD COMMAND ${CMAKE_AR} -M < "${script}"
                       WORKING_DIRECTORY "${PROJECT_BINARY_DIR}" VERBATIM)
endfunction()
