// The peaks have a thread for each column of 16 rows. A fill is serial, so it has one thread for
// each band and then one for each image, and takes most of the time.
#pragma once

#include "generators/algorithms/canny.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

// Each index of `lists` has a worklist, and a block to itself so that no other thread waits for it.
inline void schedule_flood_fill(FloodFill s, const std::vector<Var> &lists) {
    s.state.compute_root()
        .bound(s.field, 0, FloodFill::kFields)
        .reorder(s.field, x)
        .unroll(s.field);
    thread_for_each(s.state, {x, y, n});
    s.state.update(1).unroll(s.steps.x, 4);
    for (Stage update : {s.state.update(0), s.state.update(1)}) {
        for (const Var &axis : lists) {
            update.gpu_blocks(axis);
        }
        update.never_partition_all();
    }
}

inline void schedule_canny(const CannyPeaks &peaks, const Hysteresis &s) {
    for (const Func &stage : {peaks.down, peaks.gradient, peaks.group, peaks.words}) {
        schedule_table(stage);
    }
    schedule_flood_fill(s.in_bands, {y, n});
    schedule_flood_fill(s.in_image, {n});
    thread_for_each(s.result, {x, y, c, n});
}

} // namespace sylvite::gpu
