# How Sylvite's own C++ is compiled. Most of a call's time is spent in kernels, which no flag here
# touches, so only code that needs it is fully optimised.
#
# A precompiled header can be shared only between sources with equal flags. Each profile below is
# therefore a set of flags together with the header that was compiled with them.

set(SYLVITE_STANDARD_HEADERS
    <algorithm> <array> <atomic> <chrono> <cmath> <cstring> <filesystem> <functional> <map> <memory>
    <mutex> <numeric> <optional> <set> <span> <string> <vector>)

function(sylvite_add_profile name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "FLAGS;HEADERS;LIBRARIES")
    set(empty "${PROJECT_BINARY_DIR}/profile.cpp")
    file(CONFIGURE OUTPUT "${empty}" CONTENT "")
    set(profile sylvite_${name}_profile)
    add_library(${profile} OBJECT EXCLUDE_FROM_ALL "${empty}")
    target_compile_options(${profile} PRIVATE -fPIC ${given_FLAGS})
    set_target_properties(${profile} PROPERTIES SYLVITE_FLAGS "-fPIC;${given_FLAGS}")
    target_link_libraries(${profile} PRIVATE ${given_LIBRARIES})
    target_precompile_headers(${profile} PRIVATE ${SYLVITE_STANDARD_HEADERS} ${given_HEADERS})
endfunction()

# The further arguments are the targets that are compiled with the profile `name`.
function(sylvite_use_profile name)
    if(SYLVITE_QUICK AND name STREQUAL light)
        set(name call)
    endif()
    get_target_property(flags sylvite_${name}_profile SYLVITE_FLAGS)
    foreach(target IN LISTS ARGN)
        # CMake would give a program -fPIE, and the header was compiled with -fPIC.
        set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
        target_compile_options(${target} PRIVATE ${flags})
        target_precompile_headers(${target} REUSE_FROM sylvite_${name}_profile)
    endforeach()
endfunction()

# The further arguments are sources that are compiled with `flags`, whatever their target's profile.
function(sylvite_compile_with flags)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${flags}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# The further arguments are sources of `target` that are compiled as one unity source, so that the
# templates that they share are instantiated once. No two may define the same private name.
function(sylvite_compile_together target group)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
endfunction()

# Collecting garbage less often saves a quarter of GCC's time on a source that includes Halide.h.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(--param=ggc-min-heapsize=1000000)
endif()
# GCC clears small structs with string instructions, whose start-up is much of a tiny call.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_compile_options(-mstringop-strategy=libcall)
endif()

set(descriptions HEADERS <runtime/catalogue/description/image_type.h>)
# The core ships with every pipeline, and always keeps the build type's optimisation.
sylvite_add_profile(core)
if(SYLVITE_QUICK)
    sylvite_add_profile(call FLAGS -O0 ${descriptions})
else()
    # So does the rest of the path of a call, and code that loops over the samples of a file.
    sylvite_add_profile(call ${descriptions})
    # This is for code that runs once for a job or a graph.
    sylvite_add_profile(light FLAGS -O1 ${descriptions})
endif()
# The compiler spends its time inside libHalide.
sylvite_add_profile(halide FLAGS -O0 HEADERS <Halide.h> LIBRARIES Halide::Halide)
