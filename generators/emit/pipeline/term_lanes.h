// Which reductions a device shares between lanes, and along which loops.
#pragma once

#include "generators/algorithms/lane_reduction.h"
#include "generators/emit/pipeline/node_values.h"

namespace sylvite::aot {

struct LaneChoice {
    Lanes lanes;
    // The lanes take turns at the steps of these loops, which are counted as one, outermost first.
    std::vector<language::TermId> loops;
};

// `loops` are those of the reduction that are not written out.
std::optional<LaneChoice> choose_lanes(const NodeUse &use, std::span<const language::TermId> loops);

} // namespace sylvite::aot
