// Counting and looking up are scalar: a vector would have to be taken apart for either.
#pragma once

#include "generators/ops/histogram.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_histogram(Histogram s, const Target &target) {
    const int lanes = lanes_of(Halide::Float(32), target);
    s.partial.compute_root().bound(x, 0, s.bins).vectorize(x, lanes);
    Stage counting = s.partial.update();
    counting.unroll(s.pixels.x, 4, TailStrategy::GuardWithIf).reorder(c, s.band);
    run_in_parallel(counting, {c, s.band, n});
    s.below.compute_root();
    s.counts.compute_at(s.below, c).vectorize(x, lanes);
    s.counts.update().reorder(x, s.counts.rvars().front()).vectorize(x, lanes);
    for (Func table : s.tables) {
        table.compute_root();
    }
}

// `is_plain` is the case that needs no channel for each element.
inline void schedule_scalar_rows(Func result, const Image &size, const Expr &is_plain) {
    result.unroll(x, 8, TailStrategy::GuardWithIf);
    parallel_strips(result, rows_per_task(size.width, size.height));
    result.specialize(is_plain);
}

} // namespace sylvite::cpu
