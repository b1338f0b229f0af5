// Flips and quarter turns only move memory.
#pragma once

#include "schedules/cpu/batch.h"

namespace sylvite::cpu {

// Each row of the result is one row of the input, perhaps reversed. The last vector overlaps its
// neighbour, because Halide 21 gets masked reversed loads wrong.
inline void schedule_row_moves(Func result, const Image &size, const Target &target) {
    const int lanes = lanes_of(result.type(), target);
    parallel_strips(result, rows_per_task(size.width, size.height));
    result.specialize(size.width >= lanes).vectorize(x, lanes, TailStrategy::ShiftInwards);
}

// An interleaved pixel moves as one short vector. A transposition goes in tiles whose columns are
// about 96 bytes of a source row, so that each cache line is used up while it is held.
inline void schedule_pixel_moves(Func result, const Image &size, const Expr &transposes,
                                 const Expr &mirrors_x, bool is_planar, const Target &target) {
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    const auto channels = static_cast<int>(is_planar ? 1 : literal(size.channels).value_or(0));
    const int rows = channels > 0 ? std::max(96 / (channels * result.type().bytes()), 16) : 16;
    result.tile(x, y, tile_x, tile_y, x, y, select(transposes, 512, 16384),
                select(transposes, rows, 8), TailStrategy::GuardWithIf);
    if (!is_planar) {
        result.reorder(c, x, y, tile_x, tile_y, n);
    }
    result.never_partition_all();
    run_in_parallel(result,
                    is_planar ? std::vector{tile_x, tile_y, c, n} : std::vector{tile_x, tile_y, n});
    result.partition(x, Halide::Partition::Auto);
    if (channels == 0 || channels > 4) {
        in_widest_moves(result, c, size.channels, lanes_of(result.type(), target));
        return;
    }
    if (!is_planar) {
        result.bound(c, 0, channels).vectorize(c);
    }
    result.unroll(x, 4, TailStrategy::GuardWithIf);
    if (!literal(cast<int>(transposes))) {
        // Each direction of reading gets a loop of its own, with a constant step.
        result.specialize(transposes).specialize(mirrors_x);
        result.specialize(mirrors_x);
    }
}

} // namespace sylvite::cpu
