#pragma once

#include "generators/algorithms/disparity.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

// A block matches a tile a shift at a time, with the costs in shared memory.
inline void schedule_stereo_match(StereoMatch s) {
    constexpr int kWarps = 8;
    s.result.compute_root()
        .tile(x, y, block_x, block_y, x, y, 2 * kWarp, 4 * kWarps, kGuard)
        .fuse(c, n, block_z)
        .gpu_blocks(block_x, block_y, block_z);
    share_between_warps(s.result, y, kWarps);
    s.best.compute_at(s.result, block_x).store_in(MemoryType::GPUShared);
    s.best.update().reorder(x, y, s.shifts.x);
    for (const Stage &definition : definitions_of(s.best)) {
        share_between_warps(definition, y, kWarps);
    }
    for (Func cost : s.costs) {
        share_beside(cost.compute_at(s.best, s.shifts.x), s.result.type().bytes());
        share_between_warps(cost, y, kWarps);
    }
}

// A thread scans each row.
inline void schedule_cross_check(CrossCheck s) {
    for (Func nearest : {s.before, s.after}) {
        thread_for_each(nearest.compute_root(), nearest.args());
        thread_for_each(nearest.update(), {y, c, n});
    }
}

} // namespace sylvite::gpu
