// Windows fall anywhere, so vectors run along channels, in interleaved copies of the feature maps.
// One image and one level of its pyramid are in memory at a time.
#pragma once

#include "generators/algorithms/correlation_lookup.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// Runs vectors along c, and rows in parallel.
inline void in_pixels(Func func, const LoopLevel &level, int lanes) {
    func.compute_at(level).reorder_storage(c, x, y, n).align_storage(c, lanes);
    for (Stage stage : definitions_of(func)) {
        stage.reorder(c, x, y).vectorize(c, lanes, TailStrategy::RoundUp);
        stage.parallel(y).never_partition_all();
    }
}

// Each run of channels goes along a whole row, so that it reads few planes at once.
inline void interleave(Func pixels, const LoopLevel &level, int lanes) {
    const Var lane("lane");
    pixels.compute_at(level).reorder_storage(c, x, y, n).align_storage(c, lanes);
    pixels.split(c, c, lane, lanes, TailStrategy::RoundUp).reorder(lane, x, c, y);
    pixels.vectorize(lane).parallel(y).never_partition_all();
}

inline void schedule_levels(Pyramid s, const LoopLevel &level, int lanes) {
    in_pixels(s.levels, level, lanes);
    s.block_sums.compute_at(s.levels, c).vectorize(c);
    s.block_sums.update().vectorize(c).never_partition_all();
}

// Returns the loop over images.
inline LoopLevel schedule_lookup_result(Func result, Func fractions, int lanes) {
    result.reorder(x, c, y, n).vectorize(x, lanes, TailStrategy::GuardWithIf).parallel(y);
    result.never_partition({c, y, n});
    fractions.compute_at(result, n).vectorize(x, lanes, TailStrategy::RoundUp);
    fractions.reorder(x, c, octave, y).parallel(y).never_partition_all();
    result.specialize(result.output_buffer().dim(0).stride() == 1);
    return {result, n};
}

inline void schedule_lookup(Lookup s, const Target &target) {
    const int lanes = lanes_of(s.fractions.type(), target);
    const LoopLevel image = schedule_lookup_result(s.result, s.fractions, lanes);
    interleave(s.a_pixels, image, lanes);
    interleave(s.b.pixels, image, lanes);

    // Two rows of a window stay in the first-level cache, and the next pixel shares most of them:
    // they take 20 KiB at a radius of 4 and 256 channels. Ten sums in registers hide the latency of
    // an FMA, and leave room for a vector of a.
    const Var right("right");
    const Var below("below");
    s.dots.compute_at(image)
        .reorder_storage(x, dx, dy, y, octave, n)
        .tile(dx, dy, right, below, 5, 2, TailStrategy::RoundUp)
        .reorder(right, below, dx, x, dy, y, octave)
        .unroll(right)
        .unroll(below)
        .parallel(y)
        .never_partition_all();
    schedule_levels(s.b, {s.dots, octave}, lanes);
    s.products.compute_at(s.dots, dx).store_in(MemoryType::Register);
    s.products.update().reorder(slot, dx, dy, s.runs.x);
    for (Stage stage : definitions_of(s.products)) {
        stage.vectorize(slot).unroll(dx).unroll(dy).never_partition_all();
    }
    s.sums.update().atomic().vectorize(s.slots.x);
}

inline void schedule_lookup_grad(LookupGrad s, bool for_b, const Target &target) {
    const int lanes = lanes_of(s.fractions.type(), target);
    const LoopLevel image = schedule_lookup_result(s.result, s.fractions, lanes);
    interleave(s.other.pixels, image, lanes);
    s.total.update().reorder(c, x, y, s.octaves.x);
    // The gradient for a sums four vectors of channels at a time in registers.
    in_pixels(s.total, image, for_b ? lanes : 4 * lanes);
    const LoopLevel level(s.total, s.octaves.x);
    s.weights.compute_at(level)
        .reorder_storage(x, dx, dy, y, octave, n)
        .reorder(x, dx, dy, y)
        .vectorize(x, lanes, TailStrategy::RoundUp)
        .parallel(y)
        .never_partition_all();
    if (!for_b) {
        schedule_levels(s.other, level, lanes);
        s.share.compute_at(s.total, c).store_in(MemoryType::Register).vectorize(c);
        s.share.update().vectorize(c).never_partition_all();
        return;
    }
    s.share.compute_at(level).reorder_storage(c, x, y, n).reorder(c, x, y);
    s.share.update().reorder(c, s.taps.x, s.taps.y, s.taps.z, y);
    for (Stage stage : definitions_of(s.share)) {
        stage.vectorize(c, lanes, TailStrategy::RoundUp).parallel(y).never_partition_all();
    }
}

} // namespace sylvite::cpu
