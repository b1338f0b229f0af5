// This counts the work of a kernel that is scheduled in tiles.
#pragma once

#include "schedules/cpu/tiles.h"

namespace sylvite::cpu {

// Both count cycles for each element of the result.
struct Work {
    double arithmetic = 0;
    double margins = 0; // This is what tiles add to it, by each computing their own margins.
};

// `size` is the result's. The kernel's stages must have been rewritten.
Work work_of(const Tiled &tiled, const TiledShape &shape, const stages::Extents &size,
             const Target &target);

} // namespace sylvite::cpu
