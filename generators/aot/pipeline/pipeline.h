// A pipeline's text, compiled to object files.
#pragma once

#include "generators/language/graph.h"
#include "schedules/fusion/knobs.h"

#include <filesystem>

namespace sylvite::aot {

// What a --target stands for.
struct Machine {
    std::string name;   // As a schedule record has it, such as x86-64-avx512.
    std::string target; // As Halide has it.
    int level;
    std::string architecture; // x86-64 or arm-64.
};

// `text` is cpu, for every SIMD level of this architecture; arm64 or x86-64 likewise; host, for
// this CPU's widest; cuda; opencl; a Halide target; or several with commas between. They are in the
// order of their levels.
std::vector<Machine> machines_for(const std::string &text);

std::string compiler_version();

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
    std::vector<fusion::ScheduleRecord> records{}; // Each serves the machine that it was made for.

    [[nodiscard]] fusion::ScheduleRecord record_for(const Machine &machine) const;
};

// Refuses a record that was made for another pipeline, or for none of the machines.
void require_applies(const fusion::ScheduleRecord &record, const Compilation &compilation);

// Returns their paths, in `directory`.
std::vector<std::string> compile_objects(const Compilation &compilation,
                                         const std::filesystem::path &directory);

} // namespace sylvite::aot
