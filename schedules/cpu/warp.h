#pragma once

#include "generators/algorithms/paired_warp.h"
#include "generators/algorithms/warp_grad.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_inverse_matrix(Func inverse) {
    inverse.compute_root().update().unscheduled();
}

// Only the loads are scalar. A tile is long enough to stream, and its source stays in cache even
// when the warp rotates it by a quarter turn. One row's places and words take up to 32 bytes a
// pixel, which is 32 KiB for a tile's width.
inline void schedule_paired_warp(PairedWarp s, int channels, const Target &target) {
    constexpr int kTileWidth = 1024;
    const int lanes = lanes_of(Halide::Float(32), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    s.result.bound(c, 0, channels)
        .tile(x, y, tile_x, tile_y, x, y, kTileWidth, 16, TailStrategy::GuardWithIf)
        .reorder(c, x, y, tile_x, tile_y, n)
        .unroll(c)
        .never_partition_all()
        .vectorize(x, lanes, TailStrategy::GuardWithIf)
        .partition(x, Halide::Partition::Auto);
    run_in_parallel(s.result, {tile_y, n});
    for (Func stage : {s.places, s.words}) {
        stage.compute_at(s.result, y).store_in(MemoryType::Stack).bound_storage(x, kTileWidth);
    }
    s.places.vectorize(x, lanes, TailStrategy::RoundUp);
    s.places.specialize(s.is_plain);
    s.words.unroll(x, 4, TailStrategy::RoundUp);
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
