// Both batch operators only move memory, so all that matters is to move it in wide pieces.
#pragma once

#include "generators/algorithms/batch.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// Takes the widest vector that fits within `extent`. The last one overlaps its neighbour, so a
// pixel of three floats is two moves.
inline void in_widest_moves(Func result, const Var &axis, const Expr &extent, int widest) {
    for (int lanes = widest; lanes > 1; lanes /= 2) {
        result.specialize(extent >= lanes)
            .vectorize(axis, lanes, TailStrategy::ShiftInwards)
            .never_partition({axis});
    }
}

// `inner` are loops to keep inside each row, because they read the same rows of the input.
// Pixels that are `period` apart come from the same image.
inline void schedule_batch_moves(Func result, const Image &shape, Dense dense,
                                 const std::vector<Var> &inner, int period, const Target &target) {
    const int lanes = lanes_of(result.type(), target);
    std::vector<VarOrRVar> order{x};
    order.insert(order.end(), inner.begin(), inner.end());
    order.emplace_back(y);
    if (dense == Dense::c) {
        order.insert(order.begin(), c);
        result.reorder(order);
        parallel_strips(result, rows_per_task(shape.width * shape.channels, shape.height), {n});
        if (period > 1) {
            result.unroll(x, period, TailStrategy::GuardWithIf);
        }
        // Only a test of the buffer's own extent makes the loop over three channels constant.
        const Expr channels = result.output_buffer().channels();
        result.specialize(channels == 3).vectorize(c, 2, TailStrategy::ShiftInwards);
        in_widest_moves(result, c, channels, lanes);
    } else {
        result.reorder(order);
        parallel_strips(result, rows_per_task(shape.width, shape.height));
        for (const int width : {lanes, lanes / 4}) {
            if (width > 1) {
                result.specialize(shape.width >= width)
                    .vectorize(x, width, TailStrategy::ShiftInwards);
            }
        }
    }
}

// With blocks two pixels wide, a vector is a shuffle of two loads and needs no tables.
inline void schedule_batch_to_space(BatchToSpace s, const Image &shape, Dense dense, bool in_pairs,
                                    const Target &target) {
    schedule_batch_moves(s.result, shape, dense, {}, in_pairs ? 2 : 1, target);
    if (!in_pairs) {
        s.source_column.compute_root();
        s.column_phase.compute_root();
    }
}

// The result's images are `batch` apart from one phase of the block to the next.
inline void schedule_space_to_batch(Func result, Func origins, const Image &shape,
                                    const Expr &batch, Dense dense, const Target &target) {
    const Var phase("phase");
    origins.compute_root();
    result.split(n, phase, n, batch, TailStrategy::GuardWithIf)
        .reorder(phase, c, n)
        .never_partition({phase});
    schedule_batch_moves(result, shape, dense, {phase}, 1, target);
}

} // namespace sylvite::cpu
