# Lets a program that links with --gc-sections drop the operators that it does not call.
add_compile_options(-ffunction-sections -fdata-sections)
# GCC clears small structs with string instructions, whose start-up is much of a tiny call.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND SYLVITE_ARCHITECTURE STREQUAL x86-64)
    add_compile_options(-mstringop-strategy=libcall)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS base/*.cpp core/*.cpp drivers/*.cpp)
foreach(layer base core drivers catalogue)
    sylvite_add_layer(${layer} OBJECT)
    target_link_libraries(sylvite_${layer} PUBLIC Halide::Runtime dlpack::dlpack)
endforeach()
target_link_libraries(sylvite_base PRIVATE $<COMPILE_ONLY:fmt::fmt-header-only>)
target_compile_definitions(sylvite_core PRIVATE SYLVITE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(sylvite_catalogue PRIVATE catalogue/description/image_type.h)
set(core_objects $<TARGET_OBJECTS:sylvite_base> $<TARGET_OBJECTS:sylvite_core> $<TARGET_OBJECTS:sylvite_drivers>)

# The operators' descriptions with no kernels, for the programs that run before any exists.
add_library(sylvite_descriptions STATIC ${core_objects} $<TARGET_OBJECTS:sylvite_catalogue>)
target_link_libraries(sylvite_descriptions PUBLIC dlpack::dlpack Threads::Threads)

sylvite_generate(
    "${SYLVITE_GENERATED}/halide_runtime.o"
    COMMAND generate_runtime "${SYLVITE_GENERATED}/halide_runtime.o"
    DEPENDS generate_runtime)
add_custom_target(sylvite_halide_runtime DEPENDS "${SYLVITE_GENERATED}/halide_runtime.o")
include(../cmake/Core.cmake)

file(STRINGS catalogue/operators.def tables REGEX "^SYLVITE")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS catalogue/operators.def)
list(TRANSFORM tables REPLACE ".*\\((.*)\\)" "${SYLVITE_GENERATED}/tables/\\1.cpp")
add_custom_command(OUTPUT ${tables} DEPENDS generate_prebuilt
                   COMMAND generate_prebuilt --targets ${SYLVITE_BUILT_TARGETS} --tables "${SYLVITE_GENERATED}/tables")
file(GLOB records CONFIGURE_DEPENDS "${SYLVITE_RECORDS}/*.json")
# The list changes when a record is removed.
file(CONFIGURE OUTPUT "${SYLVITE_GENERATED}/records.txt" CONTENT "${records}")
sylvite_generate_object(generate_prebuilt "${SYLVITE_GENERATED}/kernels/recipes"
                        DEPENDS ${records} "${SYLVITE_GENERATED}/records.txt")
add_custom_command(
    OUTPUT "${SYLVITE_GENERATED}/entry_points.cpp"
    COMMAND sylvite-describe entry-points "${SYLVITE_GENERATED}/entry_points.cpp"
    DEPENDS sylvite-describe)

file(GLOB_RECURSE dispatch_sources CONFIGURE_DEPENDS dispatch/*.cpp)
add_library(sylvite STATIC ${core_objects} $<TARGET_OBJECTS:sylvite_catalogue> ${dispatch_sources}
            ${tables} "${SYLVITE_GENERATED}/kernels/recipes.o"
            "${SYLVITE_GENERATED}/entry_points.cpp" "${SYLVITE_GENERATED}/halide_runtime.o")
add_dependencies(sylvite sylvite_halide_runtime)
target_include_directories(sylvite PRIVATE "${SYLVITE_GENERATED}")
target_link_libraries(sylvite PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
                      INTERFACE $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>
                      PRIVATE $<BUILD_LOCAL_INTERFACE:Halide::Runtime>)
add_library(Sylvite::runtime ALIAS sylvite)

set(exports "${SYLVITE_GENERATED}/exports.map")
add_custom_command(OUTPUT "${exports}" COMMAND sylvite-describe exports "${exports}" DEPENDS sylvite-describe)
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
    target_link_libraries(${library} PUBLIC $<BUILD_LOCAL_INTERFACE:dlpack::dlpack>)
endforeach()
