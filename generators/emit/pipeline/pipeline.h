// A pipeline's text, compiled to object files.
#pragma once

#include "generators/emit/machines.h"
#include "generators/fusion/record.h"
#include "generators/graph/graph.h"

#include <filesystem>

namespace sylvite::aot {

struct Pipeline {
    language::Source source;
    // These are the graphs as built. What a pipeline promises its caller, such as its halo, is read
    // from them.
    language::Graph built_forward;
    std::optional<language::Graph> built_gradient;
    // These have been through the passes, and are what is compiled.
    language::Graph forward;
    std::optional<language::Graph> gradient;

    Pipeline(language::Source text, bool with_gradient);

    // A record that leaves every decision to the default.
    [[nodiscard]] fusion::ScheduleRecord default_record(const Machine &machine) const;
};

struct Compilation {
    const Pipeline &pipeline;
    std::string name; // Of the C function.
    std::vector<Machine> machines;
    // Each serves the machine that it was made for. A stored one must have been migrated.
    std::vector<fusion::ScheduleRecord> records{};

    // If given, kernels are kept here for other schedules of the same pipeline.
    std::filesystem::path kernel_cache{};

    [[nodiscard]] fusion::ScheduleRecord record_for(const Machine &machine) const;
};

// Returns their paths, in `directory`.
std::vector<std::string> compile_objects(const Compilation &compilation,
                                         const std::filesystem::path &directory);

} // namespace sylvite::aot
