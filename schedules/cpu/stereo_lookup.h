// A task takes one row, a few pixels at a time, whose costs stay in the first-level cache from one
// level of the pyramid to the next.
#pragma once

#include "generators/algorithms/stereo_lookup.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// Each pixel looks somewhere else, so every load is a gather, and wider vectors would gain nothing.
constexpr int kStereoLanes = 8;

inline Func in_stereo_lanes(Func func, const LoopLevel &level) {
    func.compute_at(level).bound_extent(x, kStereoLanes);
    for (Stage stage : definitions_of(func)) {
        stage.vectorize(x).never_partition_all();
    }
    return func;
}

inline void schedule_stereo_lookup(StereoLookup s) {
    const Var pixels("pixels");
    s.result.split(x, pixels, x, kStereoLanes, TailStrategy::GuardWithIf).reorder(x, c, pixels, y);
    s.result.vectorize(x).never_partition({c});
    const Var task = run_in_parallel(s.result, {y, n});
    for (const Func &func : {s.first_cells, s.fractions, s.cells}) {
        in_stereo_lanes(func, {s.result, pixels}).hoist_storage(s.result, task);
    }
    in_stereo_lanes(s.run_sums, {s.cells, c});
    s.run_sums.update().reorder(x, s.run_sums.rvars()[0]);
}

inline void schedule_stereo_lookup_grad(ScatteredStereoGrad s) {
    const Var pixels("pixels");
    s.result.split(x, pixels, x, kStereoLanes, TailStrategy::GuardWithIf).reorder(c, x, pixels, y);
    s.result.vectorize(c, kStereoLanes, TailStrategy::GuardWithIf).never_partition({x, pixels});
    const Var task = run_in_parallel(s.result, {y, n});
    s.result.specialize(s.result.output_buffer().dim(2).stride() == 1);
    for (const Func &func : {s.first_costs, s.shares}) {
        in_stereo_lanes(func, {s.result, pixels}).hoist_storage(s.result, task);
    }
    s.totals.compute_at(s.result, pixels)
        .hoist_storage(s.result, task)
        .bound_extent(x, kStereoLanes);
    s.totals.reorder_storage(c, x, y, n).reorder(c, x);
    s.totals.align_storage(c, kStereoLanes).vectorize(c, kStereoLanes, TailStrategy::RoundUp);
    // Pixels take turns, so that each addition has finished before the next to that place begins.
    s.totals.update().reorder(x, s.costs.x, s.costs.y, s.costs.z).unroll(x).never_partition_all();
}

} // namespace sylvite::cpu
