// Flow runs in tiles. A tile keeps every block score, which the sub-pixel step looks up at the end.
#pragma once

#include "generators/ops/flow.h"
#include "generators/ops/flow_color.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_flow(Flow s, const Target &target) {
    const int lanes = lanes_of(Halide::Float(32), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    s.result.tile(x, y, tile_x, tile_y, x, y, 64, 32, TailStrategy::GuardWithIf)
        .reorder(x, c, y, tile_x, tile_y, n);
    const LoopLevel tile(s.result, run_in_parallel(s.result, {tile_x, tile_y, n}));
    s.result.never_partition_all();
    for (const FlowFeatures &frame : {s.a, s.b}) {
        in_whole_vectors(frame.brightness, tile, x, lanes);
        in_whole_vectors(frame.contrast, tile, x, lanes);
        in_whole_vectors(frame.features.at, tile, x, lanes);
    }
    in_whole_vectors(s.match.a_samples, tile, x, lanes);
    in_whole_vectors(s.match.b_samples, tile, x, lanes);
    in_whole_vectors(s.best, tile, x, lanes);
    s.best.update().reorder(x, y, s.offsets.x, s.offsets.y);

    // Each offset's products and block sums are made together, in the first-level cache.
    Func scores = s.score.in();
    in_whole_vectors(scores, tile, x, lanes);
    const LoopLevel offset(scores, dx);
    in_whole_vectors(s.match.volume, offset, x, lanes);
    in_whole_vectors(s.down, offset, x, 2 * lanes);
    in_whole_vectors(s.score, offset, x, 4 * lanes);
    s.match.dot.compute_at(s.match.volume, x).vectorize(x);
    s.match.dot.update().vectorize(x).unroll(s.match.channels.x);
    s.match.total.compute_at(s.match.volume, x).vectorize(x);
    s.match.total.update().vectorize(x);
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
