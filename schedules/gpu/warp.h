#pragma once

#include "generators/ops/warp_grad.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

// A thread for each sample of dy, which adds its four shares in fixed point.
inline void schedule_warp_scatter(WarpScatter s) {
    schedule_table(s.places);
    schedule_table(s.column_top);
    schedule_table(s.top);
    thread_for_each(s.total.compute_root(), s.total.args());
    const RVar columns("columns");
    const RVar column("column");
    s.total.update()
        .atomic()
        .split(s.taps.z, columns, column, 4 * kWarp, kGuard)
        .fuse(c, n, block_z)
        .unroll(s.taps.x)
        .unroll(s.taps.y)
        .gpu_threads(column)
        .gpu_blocks(columns, s.taps.w, block_z)
        .never_partition_all();
}

} // namespace sylvite::gpu
