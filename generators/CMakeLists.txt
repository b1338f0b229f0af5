# One target for each folder. The first two are plain C++, and sylvite-filter links them.
sylvite_add_layer(graph STATIC)
target_link_libraries(sylvite_graph PUBLIC dlpack::dlpack)
sylvite_add_layer(syntax STATIC)
target_link_libraries(sylvite_syntax PUBLIC sylvite_graph)
foreach(layer graph syntax)
    target_compile_options(sylvite_${layer} PRIVATE -O1)
endforeach()

# The algorithms, for those who write Halide generators of their own. They include "generators/ops/NAME.h".
set(public_headers "${CMAKE_CURRENT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${public_headers}/generators")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/algorithms" "${public_headers}/generators/ops" SYMBOLIC)
add_library(sylvite_algorithms INTERFACE)
target_include_directories(sylvite_algorithms INTERFACE "${public_headers}" "${PROJECT_SOURCE_DIR}"
                           "${PROJECT_SOURCE_DIR}/runtime/include")
target_compile_features(sylvite_algorithms INTERFACE cxx_std_20)
target_link_libraries(sylvite_algorithms INTERFACE Halide::Halide dlpack::dlpack)
add_library(Sylvite::algorithms ALIAS sylvite_algorithms)

# These programs spend their time inside libHalide, so their own code is compiled for a quick build.
add_compile_options(-O0)

file(GLOB_RECURSE schedule_sources CONFIGURE_DEPENDS ../schedules/*.cpp)
add_library(sylvite_schedules STATIC ${schedule_sources})
target_link_libraries(sylvite_schedules PUBLIC Halide::Halide sylvite_descriptions)
target_precompile_headers(sylvite_schedules PRIVATE <Halide.h>)

function(sylvite_add_halide_layer folder below)
    sylvite_add_layer(${folder} STATIC)
    target_link_libraries(sylvite_${folder} PUBLIC ${below})
    target_precompile_headers(sylvite_${folder} REUSE_FROM sylvite_schedules)
endfunction()

sylvite_add_halide_layer(implementations sylvite_schedules)
sylvite_add_halide_layer(fusion "sylvite_syntax;sylvite_implementations")
target_link_libraries(sylvite_fusion PRIVATE nlohmann_json::nlohmann_json)
sylvite_add_halide_layer(emit sylvite_fusion)
target_link_libraries(sylvite_emit PRIVATE CLI11::CLI11)
target_link_options(sylvite_emit INTERFACE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/compiler.map")

sylvite_add_layer(tuning STATIC)
target_link_libraries(sylvite_tuning PRIVATE sylvite_emit nlohmann_json::nlohmann_json)
target_compile_options(sylvite_tuning PRIVATE -O1)

function(sylvite_add_generator name source)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE ${ARGN} sylvite_emit)
    target_precompile_headers(${name} REUSE_FROM sylvite_schedules)
    # A precompiled header is shared only between sources with equal flags.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF
                          RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    target_compile_options(${name} PRIVATE -fPIC)
endfunction()

sylvite_add_generator(generate_runtime emit/runtime_main.cpp)
sylvite_add_generator(generate_prebuilt emit/prebuilt_main.cpp)
set_source_files_properties(emit/prebuilt_main.cpp PROPERTIES COMPILE_DEFINITIONS "SYLVITE_RECORDS=\"${SYLVITE_RECORDS}\"")
