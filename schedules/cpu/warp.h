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

// Each of these is true where that input's rows are dense.
struct DenseRows {
    Expr image, flow, upstream;
};

// Copies an input in whole vectors along x, which are single loads where its rows are dense.
inline void stage_rows(Func copy, const Expr &is_dense, int lanes) {
    copy.never_partition_all().vectorize(x, lanes, TailStrategy::RoundUp);
    copy.partition(x, Halide::Partition::Auto).specialize(is_dense);
}

// Copies it likewise, and interleaves its channels, of which there are a literal number.
inline void stage_pixels(Func copy, const Expr &is_dense, int lanes) {
    stage_rows(copy.reorder_storage(c, x, y, n).reorder(c, x).unroll(c), is_dense, lanes);
}

// Each kind of border has a loop of its own, with half the instructions of one that chooses.
inline void schedule_places(Func places, const Expr &border, int lanes) {
    places.vectorize(x, lanes, TailStrategy::RoundUp).never_partition_all();
    places.specialize(is_folding(border));
    places.specialize(is_border(border, Border::constant));
}

// Runs the last loop of a result of any strides in vectors along x.
inline void store_rows(Func result, int lanes) {
    result.vectorize(x, lanes, TailStrategy::GuardWithIf).partition(x, Halide::Partition::Auto);
    result.specialize(result.output_buffer().dim(0).stride() == 1);
}

// One thread adds up a group of channels, in the order of their pixels. It keeps them interleaved,
// so that each addition is one vector. Its scratch is the group's planes, of which smooth motion
// touches a few rows at a time. A run of pixels has its places, its flow and its dy on the stack,
// where they take 11 KiB in f32 for 8 channels. `motion` is left undefined if there is no flow.
inline void schedule_warp_scatter(OrderedWarpScatter s, Func motion, const Expr &border,
                                  const DenseRows &dense, const Target &target) {
    constexpr int kRun = 128;
    // Rows of sums that were a multiple of 4 KiB apart would make loads wait for unrelated stores.
    constexpr int kRowPadding = 24;
    const int lanes = std::min(lanes_of(s.total.type(), target), 8);
    const Var group("group");
    s.result.split(c, group, c, s.channels, TailStrategy::GuardWithIf).reorder(x, c, y, group, n);
    const LoopLevel task(s.result, run_in_parallel(s.result.never_partition_all(), {group, n}));
    store_rows(s.result, lanes);
    s.total.compute_at(task).reorder_storage(c, x, y, n).bound(c, 0, s.channels);
    s.total.bound_storage(x, s.width + kRowPadding).reorder(c, x, y).vectorize(c);
    const RVar run("run");
    s.total.update()
        .split(s.taps.y, run, s.taps.y, kRun, TailStrategy::GuardWithIf)
        .reorder(c, s.taps.x, s.taps.y, run, s.taps.z)
        .vectorize(c)
        .unroll(s.taps.x)
        .never_partition_all();
    const auto in_run = [&](Func stage) {
        return stage.compute_at(s.total, run).store_in(MemoryType::Stack).bound_storage(x, kRun);
    };
    schedule_places(in_run(s.places), border, lanes);
    stage_pixels(in_run(s.upstream), dense.upstream, lanes);
    if (motion.defined()) {
        stage_rows(in_run(motion), dense.flow, lanes);
    }
}

} // namespace sylvite::cpu
