// One group of a pipeline as a scheduled Halide kernel.
#pragma once

#include "generators/emit/signature.h"
#include "generators/fusion/choice.h"
#include "schedules/stages/placement.h"

namespace sylvite::aot {

// As in a plan, except that `index` is a node wherever it would be a value.
using KernelArgument = PlanArgument;

struct GroupKernel {
    Signature signature;
    std::vector<KernelArgument> arguments;
    std::vector<fusion::Choice> choices; // Those of its group, where `scheduled` made it.
    bool has_own_schedule = false;
    GroupKnobs knobs; // With the defaults filled in.
    // These are as a record names them, and as they run once they are rewritten.
    std::vector<stages::PlacedStage> stages, scheduled;
    stages::Extents size{}, tile{}; // Of the result at the estimated sizes, and of a tile of it.
};

// Each formula's value for a typical call: `extents` has the shapes of such inputs as are known.
std::vector<int64_t> estimate_sizes(const language::Graph &graph,
                                    const std::vector<std::vector<int64_t>> &extents = {});

inline int64_t estimate_of(const Size &size, const std::vector<int64_t> &estimates) {
    return size.offset() + (size.is_known() ? 0 : estimates.at(size.symbol()->index));
}

GroupKernel define_group(const language::Graph &graph, const fusion::Group &group,
                         const fusion::Choice &choice, const GroupKnobs &knobs,
                         const Halide::Target &target, const std::vector<int64_t> &estimates);

} // namespace sylvite::aot
