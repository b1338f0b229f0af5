// Along which sizes a pipeline can be run a chunk at a time.
#pragma once

#include "generators/fusion/axis_map.h"

namespace sylvite::fusion {

// Has an entry for each named size that can be cut: its formula, and how far chunks must overlap.
// Running on overlapping chunks and trimming the results then equals running on the whole.
std::map<int64_t, int64_t> chunk_overlaps(const Graph &graph);

} // namespace sylvite::fusion
