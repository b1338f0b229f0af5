// One group of a pipeline as a scheduled Halide kernel.
#pragma once

#include "generators/emit/signature.h"
#include "generators/fusion/choice.h"
#include "generators/fusion/sizes.h"
#include "schedules/cpu/cost.h"

namespace sylvite::aot {

// As in a plan, except that `index` is a node wherever it would be a value.
using KernelArgument = PlanArgument;

struct GroupKernel {
    Signature signature;
    std::vector<KernelArgument> arguments;
    int results = 1; // It writes this many of the last arguments.
    int halo = -1;   // This is as in a PlanStep.
    bool has_own_schedule = false;
    GroupKnobs knobs; // With the defaults filled in.
    // These are as a record names them, and as they run once they are rewritten.
    std::vector<stages::PlacedStage> stages, scheduled;
    stages::Extents size{}, tile{};  // Of the result at the estimated sizes, and of a tile of it.
    std::function<cpu::Work()> work; // Counts it, if it has the generic schedule for a CPU.
    // A kernel for aligned tensors has these: when their sizes suit it, its words in `explain`, and
    // an estimate of its instructions for each element.
    Condition when{1};
    std::string summary;
    double instructions = 0;
};

using fusion::estimate_of;
using fusion::estimate_sizes;

GroupKernel define_group(const language::Graph &graph, const fusion::Group &group,
                         const fusion::Choice &choice, const GroupKnobs &knobs,
                         const Halide::Target &target, const std::vector<int64_t> &estimates);

// Returns a device's kernel whose threads own vectors along `axis`, if the group suits that.
std::optional<GroupKernel> define_in_vectors(const language::Graph &graph,
                                             const fusion::Group &group, VectorAxis axis,
                                             const GroupKnobs &knobs, const Halide::Target &target,
                                             const std::vector<int64_t> &estimates);

// Says whether the group's loops come from its operator or node, and not from a generic schedule.
bool has_own_schedule(const language::Graph &graph, const fusion::Group &group);

} // namespace sylvite::aot
