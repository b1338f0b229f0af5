// Compiled pipelines as libraries: static ones for users to link, and shared ones to run at once.
#pragma once

#include "apps/pipelines/temporary_folder.h"
#include "generators/emit/pipeline/pipeline.h"

namespace sylvite {

// Writes libNAME.a and NAME.h, and beside them the runtime core and the headers that they need.
// `depfile`, if it is given, gets a rule for Make that names the files which the library comes
// from.
void write_static_library(const aot::Compilation &compilation,
                          const std::filesystem::path &directory,
                          const std::filesystem::path &depfile = {});

// These find the runtime core in the program that loads them.
void link_shared_library(std::vector<std::string> objects, const std::filesystem::path &path);
void write_shared_library(const aot::Compilation &compilation, const std::filesystem::path &path);

// The shared library in the user's cache, which is compiled if it is not there. It finds the
// runtime core in the shared library `runtime`, if one is given.
std::filesystem::path cached_library(const aot::Compilation &compilation,
                                     const std::filesystem::path &runtime = {});

// Adds the files that `source` imports, whose paths start from `folder`.
language::Source with_files(language::Source source, const std::filesystem::path &folder);
// Its imports lie beside it.
aot::Pipeline read_pipeline(const std::filesystem::path &path, bool with_gradient);
// The paths of all that read_pipeline has read.
std::vector<std::filesystem::path> files_of(const aot::Pipeline &pipeline);

// Refuses one that does not apply. It says on stderr which parts have no meaning any more.
fusion::ScheduleRecord read_record(const std::filesystem::path &path,
                                   const aot::Compilation &compilation);

} // namespace sylvite
