// These are the loops that the CPU's kernels for correlations of single pixels share. A task is a
// strip of rows that is a few register tiles wide. It stores each tile as soon as that is summed,
// so that cache misses hide behind the next.
#pragma once

#include "generators/algorithms/correlation_bands.h"
#include "schedules/cpu/correlation.h"
#include "schedules/cpu/machine.h"

namespace sylvite::cpu {

struct PixelLoops {
    PixelForm form;
    int width;     // A task has this many columns.
    int most_rows; // A strip has at most this many.

    // Returns how many columns a task has at most, in whole vectors, of a result of this `size`.
    [[nodiscard]] Expr columns_of(const Image &size) const {
        return ceil_div(clamp(size.width, 1, width), form.lanes) * form.lanes;
    }

    // Sets the strips of a correlation, which have at most `rows` rows of b.
    void cut_strips(const PixelProblem &problem, const Expr &rows) {
        const CorrelationParts &parts = problem.parts;
        const Image &volume = problem.volume;
        form.strip_size =
            shared_piece(problem.b_rows(), min(rows, most_rows),
                         tasks(volume, min(parts.classes, volume.height), problem.groups));
    }

    // Sets the strips of a gradient of `size`, which have at most `rows` rows.
    void cut_strips(const Image &size, const Expr &row_step, const Expr &groups, const Expr &rows) {
        form.strip_size = shared_piece(ceil_div(size.height, row_step * form.band_rows),
                                       min(rows, most_rows) / form.band_rows,
                                       tasks(size, min(row_step, size.height), groups));
    }

private:
    [[nodiscard]] Expr tasks(const Image &size, const Expr &classes, const Expr &groups) const {
        return ceil_div(size.width, width) * classes * groups * size.batch;
    }
};

// Fills in `chosen` from `usual`, and gives the loops that it asks for.
inline PixelLoops pixel_loops(GroupKnobs &chosen, const GroupKnobs &usual, Dense dense,
                              const Target &target) {
    fill_in(chosen, usual);
    const int lanes = lanes_of(Halide::Float(32), target);
    return {{lanes, chosen.band_rows, chosen.register_width, dense},
            (chosen.tile_width + lanes - 1) / lanes * lanes,
            chosen.tile_height};
}

// Keeps a tile of `sums` in registers. Its first axes have the `extents`, and the others one step.
inline void hold_in_registers(Func sums, const LoopLevel &level, const std::vector<int> &extents) {
    sums.compute_at(level).store_in(MemoryType::Register);
    for (size_t i = 0; const Var &axis : sums.args()) {
        sums.bound_extent(axis, i < extents.size() ? extents[i] : 1);
        ++i;
    }
}

inline void sum_tile_in_registers(Func dot, const LoopLevel &level, const PixelForm &form) {
    const Var across = dot.args().at(2);
    hold_in_registers(dot, level, {form.lanes, form.band_rows, form.across});
    dot.bound(x, 0, form.lanes).bound(y, 0, form.band_rows);
    for (int i = 0; i < dot.num_update_definitions(); ++i) {
        std::vector<VarOrRVar> order{x, y, across};
        std::ranges::copy(dot.rvars(i), std::back_inserter(order));
        dot.update(i).reorder(order);
    }
    for (Stage sums : definitions_of(dot)) {
        sums.never_partition_all().vectorize(x).unroll(y).unroll(across);
    }
}

// Orders the loops of `stores` as `inner`, within a loop over tasks, which it returns. Those are
// made of `tile_x` and the steps of `place` from `first` on.
inline RVar nest_in_tasks(Stage stores, std::vector<VarOrRVar> inner, const Var &tile_x,
                          const RDom &place, int first) {
    inner.emplace_back(tile_x);
    for (int i = first; i < place.dimensions(); ++i) {
        inner.emplace_back(place[i]);
    }
    stores.allow_race_conditions().reorder(inner);
    const RVar task("task");
    for (int i = first; i < place.dimensions(); ++i) {
        // A fused loop's divisions would be repeated in every store, and Halide would lose track of
        // their bounds. A split gives each a name.
        stores.split(place[i], place[i], RVar(), 1, TailStrategy::GuardWithIf)
            .fuse(i == first ? VarOrRVar(tile_x) : VarOrRVar(task), place[i], task);
    }
    stores.parallel(task).never_partition_all();
    return task;
}

} // namespace sylvite::cpu
