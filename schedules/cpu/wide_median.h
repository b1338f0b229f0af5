// A thread takes a tile of one channel. Vectors run along the bins, and all else is scalar.
#pragma once

#include "generators/algorithms/wide_median.h"
#include "schedules/cpu/lanes.h"

namespace sylvite::cpu {

// A column's histogram takes 256 bytes, so those of a tile of bytes take at most 310 KB of the
// second-level cache. A tile is at least as tall as the window, which bounds the share of its first
// row. Longer keys have smaller tiles, since a walk grows with the area: their keys and lists take
// 12 bytes a slot, which is 85 KB at radius 10 and 480 KB at 50.
inline Tiling wide_median_tiling(const Image &image, const Expr &radius) {
    const Expr side = max(2 * radius, 64);
    return {image, image.type().bytes() == 1 ? max(10 * radius, 512) : side, side};
}

// The window's histogram is 16 vectors of AVX2, which stay in the first-level cache. The step
// functions take 64 KB of the second.
inline void schedule_sliding_histogram(SlidingHistogram s, const LoopLevel &tile) {
    in_one_vector(s.step_function.compute_root(), s.lane, SlidingHistogram::kLanes);
    s.found.compute_at(tile).vectorize(x, SlidingHistogram::kLanes, TailStrategy::RoundUp);
    s.found.update().reorder(s.lanes.x, x, y, s.lanes.y).atomic().vectorize(s.lanes.x);
    in_one_vector(s.counts.compute_at(s.found, s.lanes.y), s.lane, SlidingHistogram::kLanes);
    s.counts.update(1).unroll(s.first_rows.x);
    s.counts.update(2).unroll(s.steps.x).unroll(s.steps.z);
}

inline void schedule_wide_median(WideMedian s, const Target &target) {
    // No two tiles share a pixel.
    s.result.update().allow_race_conditions().never_partition_all().parallel(s.pixels.z);
    const LoopLevel tile(s.result, s.pixels.z);
    for (Func table : s.tables) {
        table.compute_root().never_partition_all();
    }
    s.keys.compute_at(tile).never_partition_all();
    schedule_sliding_histogram(s.histogram, tile);
    if (!s.sort) {
        return;
    }
    s.sort->lists.compute_at(tile).update(1).unroll(s.sort->counted.x);
    s.bins.compute_at(tile);
    for (Func weights : s.weights) {
        weights.update().reorder(x, weights.rvars(0).front());
        in_whole_vectors(weights, LoopLevel::root(), x, lanes_of(weights.type(), target));
    }
}

} // namespace sylvite::cpu
