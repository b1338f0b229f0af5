// Levels of the pyramid take turns. Each is stored with four channels of a pixel side by side, so
// that a load is one aligned vector whatever the tensors' strides, and a thread keeps a tile of
// sums in registers. Every other stage is a launch with a thread for each element.
#pragma once

#include "generators/algorithms/correlation_lookup.h"
#include "schedules/gpu/loops.h"
#include "schedules/knobs.h"

namespace sylvite::gpu {

constexpr int kLookupSlots = 4;
constexpr auto kRoundUp = Halide::TailStrategy::RoundUp;

// `within` are a thread's own loops, and `outside` is the host's.
inline void launch(Stage stage, std::vector<VarOrRVar> within, const std::vector<Var> &axes,
                   const std::optional<VarOrRVar> &outside = {}) {
    within.insert(within.end(), axes.begin(), axes.end());
    if (outside) {
        within.push_back(*outside);
    }
    thread_for_each(stage.reorder(within), axes);
}

// Likewise, but a block is a rectangle of pixels, whose windows mostly overlap. `axes` follow x.
inline void launch_in_rectangles(Stage stage, std::vector<VarOrRVar> within,
                                 const std::vector<Var> &axes, const VarOrRVar &outside,
                                 const GroupKnobs &knobs) {
    within.insert(within.end(), {lane, warp, block_x});
    within.insert(within.end(), axes.begin(), axes.end());
    within.insert(within.end(), {block_y, n, outside});
    stage.tile(x, y, block_x, block_y, lane, warp, knobs.block_width, knobs.block_height, kGuard)
        .reorder(within);
    for (const Var &outer : std::span(axes).subspan(1)) {
        stage.fuse(axes[0], outer, axes[0]);
    }
    stage.fuse(block_y, n, block_z)
        .gpu_threads(lane, warp)
        .gpu_blocks(block_x, axes[0], block_z)
        .never_partition_all();
}

// Stores `vectors`, whose pixels then lie side by side as a warp reads them where flow is smooth.
inline void pack_channels(Func vectors, const LoopLevel &level,
                          const std::optional<VarOrRVar> &outside = {}) {
    vectors.compute_at(level).bound(slot, 0, kLookupSlots).unroll(slot);
    launch(vectors, {slot}, {x, y, c, n}, outside);
}

inline void schedule_lookup(Lookup s, GroupKnobs &knobs) {
    // A window's side is even, and RAFT's is 10.
    fill_in(knobs, {.block_width = kWarp, .block_height = 4, .thread_rows = 5});
    const Var right("right");
    const Var below("below");
    launch(s.result, {}, {x, y, c, n});
    s.dots.compute_root().tile(dx, dy, right, below, 2, knobs.thread_rows, kRoundUp);
    launch_in_rectangles(s.dots.unroll(right).unroll(below), {right, below}, {dx, dy}, octave,
                         knobs);
    s.products.compute_at(s.dots, lane).store_in(MemoryType::Register);
    s.products.update().reorder(slot, dx, dy, s.runs.x);
    for (Stage stage : definitions_of(s.products)) {
        stage.vectorize(slot).unroll(dx).unroll(dy).never_partition_all();
    }
    s.sums.update().unroll(s.slots.x);
    pack_channels(s.a_vectors, LoopLevel::root());
    pack_channels(s.b.vectors, {s.dots, octave}, octave);
}

// A thread has four channels of one tile, so a warp agrees on which windows cover it.
inline void schedule_window_gather(WindowGather s, Func pixels, const LoopLevel &level) {
    const auto by_vectors = [](Func &func) {
        func.align_bounds(c, kLookupSlots)
            .split(c, c, slot, kLookupSlots, kRoundUp)
            .vectorize(slot);
    };
    by_vectors(pixels.compute_root().reorder_storage(c, x, y, n));
    launch(pixels, {slot}, {x, y, c, n});
    launch(s.corners.compute_at(level), {}, {x, y, n}, octave);
    by_vectors(s.partial.compute_at(level).bound(dx, 0, kGatherSide).bound(dy, 0, kGatherSide));
    s.partial.reorder(slot, dx, dy, c, x).fuse(c, x, x).unroll(dx).unroll(dy);
    s.partial.split(x, block_x, lane, 2 * kWarp, kGuard)
        .fuse(y, band, block_y)
        .reorder(lane, block_x, block_y, n, octave)
        .gpu_threads(lane)
        .gpu_blocks(block_x, block_y, n)
        .never_partition_all();
    s.sums.compute_at(s.partial, lane).store_in(MemoryType::Register);
    for (const Var &point : {x, y, band}) {
        s.sums.bound_extent(point, 1);
    }
    s.sums.update().reorder(c, s.sources.x, s.sources.y);
    for (Stage stage : definitions_of(s.sums)) {
        stage.vectorize(c).never_partition_all();
    }
    Func total = finished(s.total).compute_at(level).reorder_storage(c, x, y, octave, n);
    launch(total.reorder(c, x).fuse(c, x, x), {}, {x, y, n}, octave);
}

inline void schedule_lookup_grad(LookupGrad s, GroupKnobs &knobs) {
    launch(s.result, {}, {x, y, c, n});
    launch(s.total.compute_root(), {}, {x, y, c, n});
    const LoopLevel level(s.total, s.octaves.x);
    // A thread takes a whole window. With its taps among the fused axes, Halide misjudges which
    // channels of the upstream gradient are read.
    launch(s.weights.compute_at(level), {dx, dy}, {x, y, n}, octave);
    if (s.gather) {
        launch(s.total.update(), {}, {x, y, c, n}, s.octaves.x);
        schedule_window_gather(*s.gather, s.other.pixels, level);
        return;
    }
    // A thread sums four vectors of channels, which share each weight.
    fill_in(knobs, {.block_width = kWarp, .block_height = 4});
    const Var own("own");
    s.total.update().split(c, c, own, 4 * kLookupSlots, kRoundUp).unroll(own);
    launch_in_rectangles(s.total.update(), {own}, {c}, s.octaves.x, knobs);
    s.share.compute_at(s.total, lane).store_in(MemoryType::Register).reorder_storage(c, x);
    for (Stage stage : definitions_of(s.share)) {
        stage.split(c, c, slot, kLookupSlots, kRoundUp).vectorize(slot).unroll(c);
        stage.never_partition_all();
    }
    s.share.update().reorder(slot, c, s.taps.x, s.taps.y);
    pack_channels(s.other.vectors, level, octave);
}

} // namespace sylvite::gpu
