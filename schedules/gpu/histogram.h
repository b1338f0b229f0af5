// Each pixel is a thread's atomic addition. Counts are whole numbers, so their order is of no
// matter.
#pragma once

#include "generators/ops/histogram.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

inline void schedule_histogram(Histogram s) {
    s.partial.compute_root().bound(x, 0, s.bins);
    thread_for_each(s.partial, s.partial.args());
    const RVar columns("columns");
    const RVar column("column");
    s.partial.update()
        .atomic()
        .split(s.pixels.x, columns, column, 4 * kWarp, kGuard)
        .reorder(column, s.pixels.y, columns)
        .reorder(s.pixels.y, column)
        .fuse(s.band, c, block_y)
        .gpu_threads(column)
        .gpu_blocks(columns, block_y, n)
        .never_partition_all();
    schedule_table(s.counts);
    thread_for_each(s.below.compute_root(), s.below.args());
    thread_for_each(s.below.update(), {c, n});
    std::ranges::for_each(s.tables, schedule_table);
}

} // namespace sylvite::gpu
