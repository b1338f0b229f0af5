// This gives each stage that is kept one expression, with the stages that are inlined written into
// it. Halide would inline them too, but only after the other rewrites need to see the whole, and
// without noticing that a pixel's channels share their work.
#pragma once

#include "schedules/stages/placement.h"

namespace sylvite::rewriting {

// `channels` is the result's number of channels if they are computed together, and otherwise 0. A
// stage that mixes them then has an expression for each, in which every channel is a literal.
void inline_stages(const std::vector<stages::PlacedStage> &stages, int channels);

} // namespace sylvite::rewriting
