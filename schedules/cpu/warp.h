#pragma once

#include "generators/ops/warp_grad.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// Only the loads are scalar. Short rows keep a rotated tile's source in cache.
inline void schedule_paired_warp(PairedWarp s, int channels, const Expr &border,
                                 const Target &target) {
    const int lanes = lanes_of(Halide::Float(32), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    s.result.bound(c, 0, channels)
        .tile(x, y, tile_x, tile_y, x, y, 128, 32, TailStrategy::GuardWithIf)
        .reorder(c, x, y, tile_x, tile_y, n)
        .unroll(c)
        .never_partition_all()
        .vectorize(x, lanes, TailStrategy::GuardWithIf)
        .partition(x, Halide::Partition::Auto);
    run_in_parallel(s.result, {tile_y, n});
    for (Func stage : {s.places, s.words}) {
        stage.compute_at(s.result, y).store_in(MemoryType::Stack).bound_storage(x, 128);
    }
    s.places.vectorize(x, lanes, TailStrategy::RoundUp);
    s.places.specialize(border >= static_cast<int>(Border::reflect));
}

// One thread adds up each channel, in the order of its pixels.
inline void schedule_warp_scatter(WarpScatter s, const Target &target) {
    const int lanes = lanes_of(s.total.type(), target);
    s.places.compute_root()
        .bound(c, 0, 2)
        .reorder(c, x, y)
        .unroll(c)
        .vectorize(x, lanes, TailStrategy::RoundUp)
        .never_partition_all();
    parallel_strips(s.places, 8, {n});
    s.total.compute_root().vectorize(x, lanes, TailStrategy::RoundUp);
    run_in_parallel(s.total, {c, n});
    run_in_parallel(s.total.update().unroll(s.taps.x).unroll(s.taps.y).never_partition_all(),
                    {c, n});
}

} // namespace sylvite::cpu
