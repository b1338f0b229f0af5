// Block matching runs in tiles, an offset at a time. Flow's other steps are plain tiled kernels.
#pragma once

#include "generators/algorithms/flow.h"
#include "generators/algorithms/flow_color.h"
#include "schedules/cpu/tiles.h"

namespace sylvite::cpu {

inline void schedule_block_match(BlockMatch s, const Target &target) {
    const int lanes = lanes_of(Halide::Float(32), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    s.result.compute_root()
        .bound(c, 0, 2)
        .tile(x, y, tile_x, tile_y, x, y, 64, 32, TailStrategy::GuardWithIf)
        .reorder(x, c, y, tile_x, tile_y, n)
        .unroll(c);
    const LoopLevel tile(s.result, run_in_parallel(s.result, {tile_x, tile_y}));
    s.result.never_partition_all();
    in_whole_vectors(s.core.a_samples, tile, x, lanes);
    in_whole_vectors(s.core.b_samples, tile, x, lanes);
    in_whole_vectors(s.best, tile, x, lanes);
    s.best.update().reorder(x, y, s.offsets.x, s.offsets.y);

    // Each offset's products and block sums are made together, in the first-level cache.
    const LoopLevel offset(s.best, s.offsets.x);
    in_whole_vectors(s.core.volume, offset, x, lanes);
    in_whole_vectors(s.down, offset, x, 2 * lanes);
    in_whole_vectors(s.score, offset, x, 4 * lanes);
    s.core.dot.compute_at(s.core.volume, x).vectorize(x);
    s.core.dot.update().vectorize(x).unroll(s.core.channels.x);
    s.core.total.compute_at(s.core.volume, x).vectorize(x);
    s.core.total.update().vectorize(x);
}

inline void schedule_flow(const Flow &s, const Target &target) {
    schedule_block_match(s.match, target);
    for (Flow::Step step : s.steps) {
        schedule_tiles(
            step.kept,
            {step.mixes_channels ? VectorAxis::pixels : VectorAxis::planes, step.channels, 4, true},
            {}, target);
        step.kept.result.compute_root();
    }
}

inline void schedule_flow_color(FlowColor s, const Image &field, const Target &target) {
    const int lanes = lanes_of(Halide::Float(32), target);
    s.result.bound(c, 0, 3).reorder(c, x, y).unroll(c);
    s.result.vectorize(x, lanes, TailStrategy::GuardWithIf);
    parallel_strips(s.result, rows_per_task(field.width, field.height), {n});
    s.top_speed.compute_root();
    s.column_top.compute_at(s.top_speed, n);
    s.column_top.update()
        .reorder(x, s.column_top.rvars().front())
        .vectorize(x, lanes, TailStrategy::GuardWithIf);
}

} // namespace sylvite::cpu
