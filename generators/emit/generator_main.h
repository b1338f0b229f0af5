// The command line of the programs that write prebuilt kernels.
#pragma once

#include "generators/emit/family.h"

namespace sylvite::aot {

using TableWriter = std::function<std::string(LevelSet levels)>;
// Returns the object files, which it leaves as links in `directory`.
using ObjectWriter = std::function<std::vector<std::string>(
    LevelSet levels, int level, const std::filesystem::path &cache,
    const std::filesystem::path &directory)>;

// The exit status of a program whose work is `action`, whose failure it prints.
int exit_status_of(const std::function<void()> &action) noexcept;

int generator_main(int argc, char **argv, const TableWriter &table_of,
                   const ObjectWriter &objects_of) noexcept;

} // namespace sylvite::aot
