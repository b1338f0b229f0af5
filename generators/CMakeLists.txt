file(GLOB language_sources CONFIGURE_DEPENDS language/*.cpp ../schedules/fusion/*.cpp)
add_library(sylvite_language STATIC ${language_sources})
target_link_libraries(sylvite_language PUBLIC dlpack::dlpack PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(sylvite_language PRIVATE -O1)

# The algorithms, for those who write Halide generators of their own.
add_library(sylvite_algorithms INTERFACE)
target_include_directories(sylvite_algorithms INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/runtime/include")
target_compile_features(sylvite_algorithms INTERFACE cxx_std_20)
target_link_libraries(sylvite_algorithms INTERFACE Halide::Halide dlpack::dlpack)
add_library(Sylvite::algorithms ALIAS sylvite_algorithms)

# These programs spend their time inside libHalide, so their own code is compiled for a quick build.
add_compile_options(-O0)

add_library(sylvite_aot STATIC aot/family.cpp aot/generator_main.cpp aot/jobs.cpp aot/object_file.cpp
            aot/autoscheduler.cpp aot/machines.cpp aot/signature.cpp aot/targets.cpp ../schedules/cpu/streaming.cpp ../schedules/gpu/lowering.cpp)
target_link_libraries(sylvite_aot PUBLIC Halide::Halide sylvite_descriptions PRIVATE CLI11::CLI11)
target_precompile_headers(sylvite_aot PRIVATE <Halide.h>)

# `kind` is STATIC or OBJECT.
function(sylvite_add_halide_library name kind)
    add_library(${name} ${kind} ${ARGN})
    target_link_libraries(${name} PUBLIC sylvite_aot)
    target_precompile_headers(${name} REUSE_FROM sylvite_aot)
endfunction()

function(sylvite_add_generator name source)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE ${ARGN} sylvite_aot)
    target_precompile_headers(${name} REUSE_FROM sylvite_aot)
    # A precompiled header is shared only between sources with equal flags.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF
                          RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    target_compile_options(${name} PRIVATE -fPIC)
endfunction()

file(GLOB recipe_sources CONFIGURE_DEPENDS aot/recipes/*.cpp ../schedules/stages/*.cpp)
sylvite_add_halide_library(sylvite_recipes STATIC ${recipe_sources} aot/recipe.cpp
                           aot/prebuilt_kernel.cpp aot/prebuilt_records.cpp ../schedules/cpu/tiles.cpp
                           ../schedules/gpu/tiles.cpp)
target_link_libraries(sylvite_recipes PUBLIC sylvite_language)

file(GLOB compiler_sources CONFIGURE_DEPENDS aot/pipeline/*.cpp)
sylvite_add_halide_library(sylvite_compiler STATIC ${compiler_sources})
target_link_libraries(sylvite_compiler PUBLIC sylvite_recipes sylvite_language)

sylvite_add_generator(generate_runtime aot/runtime_main.cpp)
sylvite_add_generator(generate_prebuilt aot/prebuilt_main.cpp sylvite_recipes)
set_source_files_properties(aot/prebuilt_main.cpp PROPERTIES COMPILE_DEFINITIONS "SYLVITE_RECORDS=\"${SYLVITE_RECORDS}\"")
sylvite_add_halide_library(sylvite_family_main OBJECT aot/family_main.cpp)
foreach(family IN LISTS SYLVITE_FAMILIES)
    sylvite_add_generator(generate_${family} aot/kernels/${family}.cpp sylvite_family_main)
endforeach()
