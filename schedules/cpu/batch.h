// Both batch operators only move memory, so all that matters is to move it in wide pieces. A
// move needs one register, and the rest of these schedules is about caches.
#pragma once

#include "generators/algorithms/batch.h"
#include "schedules/cpu/loops.h"
#include "schedules/knobs.h"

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

inline void in_moves_of_pixels(Func result, const Target &target) {
    // Only a test of the buffer's own extent makes the loop over three channels constant.
    const Expr channels = result.output_buffer().channels();
    result.specialize(channels == 3).vectorize(c, 2, TailStrategy::ShiftInwards);
    in_widest_moves(result, c, channels, lanes_of(result.type(), target));
}

// Moves the rows of planes in whole vectors, or in quarters where they are short.
inline void in_moves_along_rows(Func result, const Image &shape, const Target &target) {
    parallel_strips(result, rows_per_task(shape.width, shape.height));
    const int lanes = lanes_of(result.type(), target);
    for (const int width : {lanes, lanes / 4}) {
        if (width > 1) {
            result.specialize(shape.width >= width).vectorize(x, width, TailStrategy::ShiftInwards);
        }
    }
}

inline void parallel_strips_of_pixels(Stage stage, const Image &shape) {
    parallel_strips(std::move(stage), rows_per_task(shape.width * shape.channels, shape.height),
                    {n});
}

// With blocks two pixels wide, a vector is a shuffle of two loads and needs no tables.
inline void schedule_batch_to_space(BatchToSpace s, const Image &shape, Dense dense, bool in_pairs,
                                    const Target &target) {
    if (!in_pairs) {
        s.source_column.compute_root();
        s.column_phase.compute_root();
    }
    if (dense != Dense::c) {
        in_moves_along_rows(s.result, shape, target);
        return;
    }
    s.result.reorder(c, x, y);
    if (in_pairs) {
        s.result.unroll(x, 2, TailStrategy::GuardWithIf);
    }
    parallel_strips_of_pixels(s.result, shape);
    in_moves_of_pixels(s.result, target);
}

// This is for planes, and for pixels of up to four channels, each of which is one short vector. A
// row of the result stays in cache while its phases are filled in: 1920 RGB floats take 23 KB of
// L1.
inline void schedule_batch_to_space(BatchToSpaceByPhase s, const Image &shape, Dense dense) {
    Stage moves = s.result.update();
    moves.never_partition({s.pixels.y});
    if (dense != Dense::c) {
        parallel_strips(moves, rows_per_task(shape.width, shape.height));
        return;
    }
    moves.reorder(c, s.pixels.x, s.pixels.y, y);
    parallel_strips_of_pixels(moves, shape);
    for (const int channels : {2, 3, 4}) {
        moves.specialize(s.result.output_buffer().channels() == channels)
            .vectorize(c, channels, TailStrategy::GuardWithIf);
    }
}

// The result's images are `batch` apart from one phase of the block to the next. The phases take
// turns, so that what they read stays in cache. A turn is a row, but for deep pixels it is
// `tile_width` elements, or 1 KB of floats, which also keeps a run of writes going for each phase.
inline void schedule_space_to_batch(Func result, Func origins, const Image &shape,
                                    const Expr &batch, Dense dense, GroupKnobs &knobs,
                                    const Target &target) {
    const Var phase("phase");
    origins.compute_root();
    result.split(n, phase, n, batch, TailStrategy::GuardWithIf).never_partition({phase});
    if (dense != Dense::c) {
        result.reorder(x, phase, y, c, n);
        in_moves_along_rows(result, shape, target);
        return;
    }
    result.reorder(c, x, phase, y, n);
    parallel_strips_of_pixels(result, shape);
    fill_in(knobs, {.tile_width = 256});
    const Var turn("turn");
    const int lanes = lanes_of(result.type(), target);
    const Expr channels = result.output_buffer().channels();
    result.specialize(channels >= 2 * lanes)
        .split(x, turn, x, max(knobs.tile_width / max(channels, 1), 1), TailStrategy::GuardWithIf)
        .reorder(x, phase, turn)
        .vectorize(c, 2 * lanes, TailStrategy::ShiftInwards)
        .never_partition({c, turn});
    in_moves_of_pixels(result, target);
}

} // namespace sylvite::cpu
