// These schedules copy between any strides. The first axis is the one along which the destination
// is densest.
#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_copy(const Halide::ImageParam &from, Func to, const Target &target) {
    const Halide::OutputImageParam output = to.output_buffer();
    parallel_strips(to, rows_per_task(output.width(), output.height()));
    const int lanes = lanes_of(to.type(), target);
    const Expr has_long_rows = output.dim(0).stride() == 1 && output.width() >= lanes;
    for (const int stride : {1, 0, 2}) {
        to.specialize(has_long_rows && from.dim(0).stride() == stride).vectorize(x, lanes);
    }
}

// The source is dense along y. Square blocks are transposed in registers, and need a whole vector
// along both axes.
inline void schedule_transposed_copy(Halide::ImageParam from, Func to, const Target &target) {
    // A block holds a vector register for each of its rows, and one of more than 8 x 8 spills.
    const int side = std::min(lanes_of(to.type(), target), 8);
    const Var lane("lane");
    const Var line("line");
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    from.dim(1).set_stride(1);
    to.tile(x, y, lane, line, side, side, TailStrategy::ShiftInwards)
        .vectorize(lane)
        .unroll(line)
        .tile(x, y, tile_x, tile_y, x, y, 256 / side, 64 / side, TailStrategy::GuardWithIf)
        .never_partition_all();
    run_in_parallel(to, {tile_x, tile_y, c, n});
    Func block = from.in();
    block.compute_at(to, x).vectorize(block.args()[1]).unroll(block.args()[0]);
    block.reorder_storage(block.args()[1], block.args()[0], block.args()[2], block.args()[3]);
}

} // namespace sylvite::cpu
