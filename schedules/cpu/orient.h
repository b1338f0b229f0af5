// A pixel moves as one short vector. A transposition goes in tiles, so that each line of the
// source is used up while it is in cache.
#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// Both are indexed (byte, x, y, c).
inline void schedule_pixel_moves(const Halide::ImageParam &from, Func to, int bytes) {
    const Var byte = to.args()[0];
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    const Halide::OutputImageParam output = to.output_buffer();
    const Expr is_transposed = abs(from.dim(1).stride()) > abs(from.dim(2).stride());
    to.bound(byte, 0, bytes)
        .tile(x, y, tile_x, tile_y, x, y, select(is_transposed, 512, 16384),
              select(is_transposed, std::max(96 / bytes, 16), 8), TailStrategy::GuardWithIf)
        .never_partition_all();
    run_in_parallel(to, {tile_x, tile_y, c});
    to.partition(x, Halide::Partition::Auto);
    if (bytes == 1) {
        to.unroll(byte);
        to.specialize(from.dim(1).stride() == -1 && output.dim(1).stride() == 1)
            .vectorize(x, 32, TailStrategy::GuardWithIf);
    } else {
        to.vectorize(byte);
    }
    to.unroll(x, 4, TailStrategy::GuardWithIf);
}

} // namespace sylvite::cpu
