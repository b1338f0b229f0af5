// A function of one byte has 256 values. Where it is costly, this looks them up in a table that is
// filled at the start of each call, so the function may also depend on params.
#pragma once

#include "schedules/stages/placement.h"

namespace sylvite::rewriting {

// `few_channels` says that a table may have a part for each channel of the result.
void tabulate_curves(const std::vector<stages::PlacedStage> &stages, bool few_channels,
                     const Halide::Target &target);

} // namespace sylvite::rewriting
