// Changes between interleaved pixels and planes within a kernel, for an algorithm that needs
// planes. Blocks of 8 pixels by 8 channels are transposed in registers; a larger block spills.
#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

constexpr int kTransposedBlock = 8;

// Each task does a row of `result`, whose vectors run along one of x and c. It loads blocks of
// `source` in vectors along the other.
inline Func transposing(const Func &source, const Var &written, TailStrategy tail) {
    const Var &read = written.same_as(x) ? c : x;
    const Var lane("lane");
    const Var line("line");
    Func block = define("block", source(x, y, c, n));
    Func result = define("transposed", block(x, y, c, n));
    result.tile(written, read, lane, line, kTransposedBlock, kTransposedBlock, tail)
        .reorder(lane, line, written, read, y, n)
        .vectorize(lane)
        .unroll(line)
        .never_partition({read});
    run_in_parallel(result, {y, n});
    block.compute_at(result, written)
        .reorder_storage(read, written, y, n)
        .bound_extent(x, kTransposedBlock)
        .bound_extent(c, kTransposedBlock)
        .vectorize(read)
        .unroll(written);
    return result;
}

// A copy of an interleaved image, in scratch.
inline Image as_planes(const Image &image, Dense dense) {
    return image.with(
        transposing(overreadable(image, dense).at, x, TailStrategy::RoundUp).compute_root());
}

// Computes `planes` in scratch, and returns an interleaved result.
inline Func as_pixels(const Image &planes) {
    Func(planes.at).compute_root();
    return transposing(define("plane", planes.at(x, y, clamp_within(c, planes.channels), n)), c,
                       TailStrategy::GuardWithIf);
}

} // namespace sylvite::cpu
