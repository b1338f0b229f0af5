# Lets a program that links with --gc-sections drop the functions that it does not call.
add_compile_options(-ffunction-sections -fdata-sections)

add_library(sylvite_include INTERFACE)
target_include_directories(sylvite_include INTERFACE include)
target_link_libraries(sylvite_include INTERFACE sylvite_dlpack)

sylvite_add_layer(base OBJECT core sylvite_include)
target_link_libraries(sylvite_base PRIVATE $<COMPILE_ONLY:fmt::fmt-header-only>)
sylvite_add_layer(core OBJECT core sylvite_base Halide::Runtime)
target_compile_definitions(sylvite_core PRIVATE SYLVITE_VERSION="${PROJECT_VERSION}")
sylvite_add_layer(drivers OBJECT core sylvite_core)
sylvite_add_layer(catalogue OBJECT call sylvite_core)
sylvite_add_layer(dispatch OBJECT call sylvite_catalogue)
# Other builds keep an object for each source, so that a static program takes only those that it needs.
if(SYLVITE_QUICK)
    set_target_properties(sylvite_core sylvite_dispatch PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    # These need kernels, which the compiler cannot link.
    set_source_files_properties(core/bands.cpp core/pipeline.cpp core/plan_runner.cpp core/repack.cpp
                                PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    # A family that is in no group, as a new one is, compiles alone.
    file(GLOB description catalogue/description/*.cpp)
    sylvite_compile_together(sylvite_catalogue description ${description})
    foreach(group "correlation;correlation_parameters;alpha;batch;box;copy;gray;morphology;yuv"
            "filter;convert;flow;integral;orient;pad;resize;unsharp"
            "pool;pool_parameters;denoise;warp"
            "tone;match;normalize;scale_sub_region")
        list(GET group 0 name)
        list(TRANSFORM group REPLACE ".+" "catalogue/\\0.cpp")
        sylvite_compile_together(sylvite_catalogue ${name} ${group})
    endforeach()
endif()
file(GLOB_RECURSE core_sources base/*.cpp core/*.cpp drivers/*.cpp)
set(core_objects $<TARGET_OBJECTS:sylvite_base> $<TARGET_OBJECTS:sylvite_core> $<TARGET_OBJECTS:sylvite_drivers>)

# The operators' descriptions with no kernels, which is all of the runtime that the compiler links.
add_library(sylvite_descriptions STATIC ${core_objects} $<TARGET_OBJECTS:sylvite_catalogue>)
target_link_libraries(sylvite_descriptions PUBLIC sylvite_include Threads::Threads ${CMAKE_DL_LIBS})

set(halide_objects "${SYLVITE_GENERATED}/halide_runtime.o" "${SYLVITE_GENERATED}/repack_baseline.o")
if(SYLVITE_ARCHITECTURE STREQUAL "x86-64")
    list(APPEND halide_objects "${SYLVITE_GENERATED}/repack_avx2.o")
endif()
sylvite_generate("${halide_objects}" COMMAND generate_runtime "${SYLVITE_GENERATED}" DEPENDS generate_runtime)
add_custom_target(sylvite_halide_runtime DEPENDS ${halide_objects})
include(../cmake/Core.cmake)
# `sylvite-gen compile` puts these beside a pipeline too.
foreach(header context.hpp opencv.hpp strided.hpp)
    configure_file(include/sylvite/${header} "${SYLVITE_DATA}/include/sylvite/${header}" COPYONLY)
endforeach()
include(../cmake/Operators.cmake)

# zlib's decompressor, with one global symbol, under a name that no other copy of zlib has.
set(inflate "${SYLVITE_GENERATED}/inflate.o")
add_custom_command(
    OUTPUT "${inflate}"
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -u uncompress "${SYLVITE_ZLIB}" -o "${inflate}"
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol uncompress "${inflate}"
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym uncompress=sylvite_uncompress "${inflate}"
    DEPENDS "${SYLVITE_ZLIB}"
    VERBATIM)

add_library(sylvite STATIC ${core_objects} $<TARGET_OBJECTS:sylvite_catalogue> $<TARGET_OBJECTS:sylvite_dispatch>
            $<TARGET_OBJECTS:sylvite_operators> ${halide_objects} "${inflate}")
add_dependencies(sylvite sylvite_halide_runtime)
sylvite_add_kernels(sylvite)
target_link_libraries(sylvite PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
                      INTERFACE $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)
add_library(Sylvite::runtime ALIAS sylvite)

set(exports "${SYLVITE_GENERATED}/exports.map")
sylvite_generate("${exports}" COMMAND sylvite-describe exports "${exports}" DEPENDS sylvite-describe)
add_library(sylvite_shared SHARED "${exports}")
target_link_libraries(sylvite_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,sylvite>)
target_link_options(sylvite_shared PRIVATE "LINKER:--version-script=${exports},--gc-sections,-z,nodelete")
# A sanitizer's functions come from the program.
if(NOT SYLVITE_SANITIZE)
    target_link_options(sylvite_shared PRIVATE "LINKER:-z,defs")
endif()
set_target_properties(sylvite_shared PROPERTIES OUTPUT_NAME sylvite LINKER_LANGUAGE CXX LINK_DEPENDS "${exports}"
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(Sylvite::runtime_shared ALIAS sylvite_shared)

foreach(library sylvite sylvite_shared)
    target_include_directories(${library} PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                               "$<INSTALL_INTERFACE:include>" "$<INSTALL_INTERFACE:lib/sylvite/include>")
    target_link_libraries(${library} PUBLIC $<BUILD_LOCAL_INTERFACE:sylvite_dlpack>)
endforeach()
