// A pipeline's text, compiled to object files.
#pragma once

#include "generators/emit/machines.h"
#include "generators/graph/graph.h"
#include "schedules/knobs.h"

#include <filesystem>

namespace sylvite::aot {

struct Pipeline {
    language::Source source;
    language::Graph forward;
    std::optional<language::Graph> gradient;

    Pipeline(language::Source text, bool with_gradient);
};

struct Compilation {
    const Pipeline &pipeline;
    std::string name; // Of the C function.
    std::vector<Machine> machines;
    std::vector<ScheduleRecord> records{}; // Each serves the machine that it was made for.

    // If given, kernels are kept here for other schedules of the same pipeline.
    std::filesystem::path kernel_cache{};

    [[nodiscard]] ScheduleRecord record_for(const Machine &machine) const;
};

// Refuses a record that was made for another pipeline, or for none of the machines.
void require_applies(const ScheduleRecord &record, const Compilation &compilation);

// Returns their paths, in `directory`.
std::vector<std::string> compile_objects(const Compilation &compilation,
                                         const std::filesystem::path &directory);

} // namespace sylvite::aot
