// Compiled pipelines as libraries: static ones for users to link, and shared ones to run at once.
#pragma once

#include "apps/pipelines/temporary_folder.h"
#include "generators/emit/pipeline/pipeline.h"

namespace sylvite {

// Writes libNAME.a and NAME.h, and beside them the runtime core and the headers that they need.
void write_static_library(const aot::Compilation &compilation,
                          const std::filesystem::path &directory);

// These find the runtime core in the program that loads them.
void link_shared_library(std::vector<std::string> objects, const std::filesystem::path &path);
void write_shared_library(const aot::Compilation &compilation, const std::filesystem::path &path);

// The shared library in the user's cache, which is compiled if it is not there. It finds the
// runtime core in the shared library `runtime`, if one is given.
std::filesystem::path cached_library(const aot::Compilation &compilation,
                                     const std::filesystem::path &runtime = {});

aot::Pipeline read_pipeline(const std::filesystem::path &path, bool with_gradient);
// Refuses one that does not apply. It says on stderr which parts have no meaning any more.
fusion::ScheduleRecord read_record(const std::filesystem::path &path,
                                   const aot::Compilation &compilation);

} // namespace sylvite
