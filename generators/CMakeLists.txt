file(GLOB language_sources CONFIGURE_DEPENDS language/*.cpp)
add_library(sylvite_language STATIC ${language_sources})
target_link_libraries(sylvite_language PUBLIC dlpack::dlpack)

# These programs spend their time inside libHalide, so their own code is compiled for a quick build.
add_compile_options(-O0)

add_library(sylvite_aot STATIC aot/object_file.cpp aot/signature.cpp aot/targets.cpp
            ../schedules/cpu/streaming.cpp)
target_link_libraries(sylvite_aot PUBLIC Halide::Halide sylvite_descriptions)
target_precompile_headers(sylvite_aot PRIVATE <Halide.h>)

add_library(sylvite_family_main OBJECT aot/family_main.cpp aot/family.cpp)
target_link_libraries(sylvite_family_main PUBLIC sylvite_aot PRIVATE CLI11::CLI11)
target_precompile_headers(sylvite_family_main REUSE_FROM sylvite_aot)

function(sylvite_add_generator name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE sylvite_aot ${ARGN})
    target_precompile_headers(${name} REUSE_FROM sylvite_aot)
    # A precompiled header is shared only between sources with equal flags.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF
                          RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    target_compile_options(${name} PRIVATE -fPIC)
endfunction()

sylvite_add_generator(generate_runtime aot/runtime_main.cpp)
foreach(family IN LISTS SYLVITE_FAMILIES)
    sylvite_add_generator(generate_${family} aot/kernels/${family}.cpp sylvite_family_main)
endforeach()
