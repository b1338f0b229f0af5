// A block matches a tile an offset at a time, with the products and their sums in shared memory.
#pragma once

#include "generators/algorithms/flow.h"
#include "schedules/gpu/tiles.h"

namespace sylvite::gpu {

inline void schedule_block_match(BlockMatch s) {
    // At the largest radius, a tile of this size just fits in shared memory.
    constexpr int kWarps = 8;
    s.result.compute_root()
        .bound(c, 0, 2)
        .tile(x, y, block_x, block_y, x, y, kWarp, 2 * kWarps, kGuard)
        .reorder(c, x, y, block_x, block_y, n)
        .unroll(c)
        .gpu_blocks(block_x, block_y, n);
    share_between_warps(s.result, y, kWarps);
    s.best.compute_at(s.result, block_x).store_in(MemoryType::GPUShared);
    s.best.update().reorder(x, y, s.offsets.x, s.offsets.y);
    for (const Stage &definition : definitions_of(s.best)) {
        share_between_warps(definition, y, kWarps);
    }
    for (Func shared : {s.core.volume, finished(s.down)}) {
        shared.compute_at(s.best, s.offsets.x).store_in(MemoryType::GPUShared);
        share_between_warps(shared, y, kWarps);
    }
    s.core.dot.update().unroll(s.core.channels.x);
}

inline void schedule_flow(const Flow &s) {
    schedule_block_match(s.match);
    for (Flow::Step step : s.steps) {
        schedule_tiles(step.kept,
                       {step.width, step.channels, ir::const_false(), step.mixes_channels}, {});
        step.kept.result.compute_root();
    }
}

} // namespace sylvite::gpu
