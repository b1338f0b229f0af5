# Compiles the text of each .syl module in `folder` into `target`, as standard_modules().
function(sylvite_embed_standard_library target folder)
    file(GLOB modules CONFIGURE_DEPENDS "${folder}/*.syl")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
    set(entries "")
    foreach(module IN LISTS modules)
        cmake_path(GET module STEM name)
        file(READ "${module}" text)
        string(APPEND entries "        {\"${name}\", R\"syl(${text})syl\"},\n")
    endforeach()
    set(source "${SYLVITE_GENERATED}/standard_modules.cpp")
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "generators/syntax/imports.h"

std::span<const sylvite::language::StandardModule> sylvite::language::standard_modules() {
    static constexpr StandardModule kModules[]{
@entries@    };
    return kModules;
}
]])
    target_sources(${target} PRIVATE "${source}")
endfunction()
