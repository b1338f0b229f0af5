// This schedules a kernel whose reductions are shared between lanes. A block computes a few
// elements of the result. Each lane's total stays in a register until it is whole, and the totals
// then meet in shared memory.
#pragma once

#include "schedules/gpu/tiles.h"

namespace sylvite::gpu {

bool has_lane_reductions(const StagedOutput &kept);

// Returns false, and schedules nothing, if the kernel has no such reduction, or has other stages
// that must be stored. Under the tiled schedule one thread takes all the lanes, to the same bits.
bool schedule_lane_reductions(const StagedOutput &kept, const TiledShape &shape);

} // namespace sylvite::gpu
