#pragma once

#include "generators/algorithms/warp_grad.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

// Each sample of dy has a thread, which adds its four shares atomically.
inline void schedule_scatter(Func sums, const RDom &taps) {
    thread_for_each(sums.compute_root(), sums.args());
    const RVar columns("columns");
    const RVar column("column");
    sums.update()
        .atomic()
        .split(taps.z, columns, column, 4 * kWarp, kGuard)
        .fuse(c, n, block_z)
        .unroll(taps.x)
        .unroll(taps.y)
        .gpu_threads(column)
        .gpu_blocks(columns, taps.w, block_z)
        .never_partition_all();
}

inline void schedule_warp_scatter(const WarpScatter &s) {
    schedule_table(s.places);
    schedule_table(s.column_top);
    schedule_table(s.top);
    schedule_scatter(s.total, s.taps);
}

} // namespace sylvite::gpu
