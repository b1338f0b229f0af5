// Lays out the tables that the core runs a pipeline from.
#pragma once

#include "generators/emit/pipeline/group_kernel.h"

namespace sylvite::aot {

struct Step {
    std::vector<KernelArgument> arguments;
    int kernel;
    int cost;
    Condition when;
    int results, halo;
};

using StepsByTarget = ByTarget<std::vector<Step>>;

// The bytes of a Plan. `name` is what its messages begin with.
std::string write_plan(const language::Graph &graph, const std::string &name,
                       std::optional<int64_t> halo, const StepsByTarget &steps);

} // namespace sylvite::aot
