# The algorithms, for those who write Halide generators of their own. They include "generators/ops/NAME.h".
set(public_headers "${CMAKE_CURRENT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${public_headers}/generators")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/algorithms" "${public_headers}/generators/ops" SYMBOLIC)
add_library(sylvite_algorithms INTERFACE)
target_include_directories(sylvite_algorithms INTERFACE "${public_headers}" "${PROJECT_SOURCE_DIR}")
target_compile_features(sylvite_algorithms INTERFACE cxx_std_20)
target_link_libraries(sylvite_algorithms INTERFACE Halide::Halide sylvite_include)
add_library(Sylvite::algorithms ALIAS sylvite_algorithms)

# These two are plain C++, and sylvite-filter links them.
sylvite_add_layer(graph STATIC light sylvite_descriptions)
file(GLOB nodes graph/*.cpp graph/passes/*.cpp)
set(terms accumulation affine definition_gradient definition_tangent definitions expansions
    passes/reductions sampling size_bounds tensor_functions term_types terms)
list(TRANSFORM terms REPLACE ".+" "graph/\\0.cpp")
sylvite_compile_together(sylvite_graph nodes ${nodes})
sylvite_compile_together(sylvite_graph terms ${terms})
set_source_files_properties(graph/indexing.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
sylvite_add_layer(syntax STATIC light sylvite_graph)
sylvite_compile_together(sylvite_syntax parsing syntax/binding.cpp syntax/expression_parser.cpp
    syntax/imports.cpp syntax/literals.cpp syntax/statement_parser.cpp)
sylvite_compile_together(sylvite_syntax evaluation syntax/builtins.cpp syntax/definitions.cpp
    syntax/elaborate.cpp syntax/evaluate.cpp syntax/operations.cpp syntax/operator_calls.cpp
    syntax/statements.cpp syntax/subscripts.cpp syntax/values.cpp)
include(../cmake/StandardLibrary.cmake)
sylvite_embed_standard_library(sylvite_syntax "${CMAKE_CURRENT_SOURCE_DIR}/syntax/library")

sylvite_add_layer(implementations STATIC halide sylvite_schedules)
# A family that is in no group, as a new one is, compiles alone.
foreach(group "correlation;box;pool;alpha;batch;copy;scale_sub_region"
        "correlation_lookup;morphology;filter;orient;flow;match"
        "integral;unsharp;tone;color;denoise;pad"
        "warp;resize;implementation;site;variant")
    list(GET group 0 name)
    list(TRANSFORM group REPLACE ".+" "implementations/\\0.cpp")
    sylvite_compile_together(sylvite_implementations ${name} ${group})
endforeach()

sylvite_add_layer(fusion STATIC halide sylvite_implementations sylvite_syntax)
target_link_libraries(sylvite_fusion PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(sylvite_fusion PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

sylvite_add_layer(emit STATIC halide sylvite_fusion)
target_link_libraries(sylvite_emit PRIVATE "${SYLVITE_XXHASH}" "${SYLVITE_ZLIB}")
# The cache of compiled pipelines knows a program by its build ID.
target_link_options(sylvite_emit INTERFACE LINKER:--build-id)
# A sanitizer has to export its own functions.
if(NOT SYLVITE_SANITIZE)
    target_link_options(sylvite_emit INTERFACE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/compiler.map")
endif()
file(GLOB objects emit/*.cpp)
file(GLOB pipelines emit/pipeline/*.cpp)
file(GLOB headers emit/api/*.cpp emit/pipeline/c_header.cpp)
foreach(group objects pipelines headers)
    sylvite_compile_together(sylvite_emit ${group} ${${group}})
endforeach()

include(../cmake/BackendDigest.cmake)
foreach(kind CPU DEVICE)
    sylvite_digest_backend("${PROJECT_SOURCE_DIR}" ${kind} ${kind}_digest files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
endforeach()
file(CONFIGURE OUTPUT "${SYLVITE_GENERATED}/backend_digests.h" CONTENT [[
#define SYLVITE_CPU_BACKEND "${CPU_digest}"
#define SYLVITE_DEVICE_BACKEND "${DEVICE_digest}"
]])
target_include_directories(sylvite_emit PRIVATE "${SYLVITE_GENERATED}")

sylvite_add_layer(tuning STATIC light)
target_link_libraries(sylvite_tuning PRIVATE sylvite_emit nlohmann_json::nlohmann_json)

foreach(name runtime prebuilt)
    add_executable(generate_${name} EXCLUDE_FROM_ALL emit/${name}_main.cpp)
    target_link_libraries(generate_${name} PRIVATE sylvite_emit)
    sylvite_use_profile(halide generate_${name})
    set_target_properties(generate_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
target_compile_definitions(generate_prebuilt PRIVATE SYLVITE_RECORDS="${SYLVITE_RECORDS}")
