// Correlation as a matrix product is scheduled: operands are packed, and a tile of the result is
// summed in registers. A task is one band of rows, so it packs each row of b just before using it.
#pragma once

#include "generators/algorithms/correlation_grad.h"
#include "schedules/cpu/loops.h"
#include "schedules/knobs.h"

namespace sylvite::cpu {

struct CorrelationKnobs {
    int band_rows = 3;
    int across = 3; // Offsets, or for the gradient channels, in a register tile.
    int tile_width = 256;
    int most_channels = 64;
};

// Fills in `chosen` from `usual`, and gives the result.
inline CorrelationKnobs tuned(const CorrelationKnobs &usual, GroupKnobs &chosen) {
    fill_in(chosen, {.tile_width = usual.tile_width,
                     .band_rows = usual.band_rows,
                     .register_width = usual.across,
                     .pass_channels = usual.most_channels});
    constexpr int kWidestVector = 16;
    chosen.tile_width = (chosen.tile_width + kWidestVector - 1) / kWidestVector * kWidestVector;
    return {chosen.band_rows, chosen.register_width, chosen.tile_width, chosen.pass_channels};
}

inline CorrelationKnobs gradient_knobs(const Target &target) {
    return {.across = vector_registers(target) == 32 ? 8 : 4};
}

inline CorrelationForm form_of(const CorrelationKnobs &knobs, Dense dense) {
    return {knobs.band_rows, knobs.most_channels, dense};
}

// Keeps a tile of `dot` in registers for the whole of `reduction`.
inline void sum_in_registers(Func dot, const LoopLevel &level, const Var &across,
                             const RDom &reduction) {
    dot.compute_at(level).store_in(MemoryType::Register);
    dot.vectorize(x).unroll(y).unroll(across);
    dot.update().reorder(x, y, across, reduction.x).vectorize(x).unroll(y).unroll(across);
}

// Splits the update of `total` into register tiles inside `outer`, and returns the loop over them.
inline LoopLevel in_register_tiles(Func total, const Var &across, std::vector<VarOrRVar> outer,
                                   const CorrelationKnobs &knobs, int lanes) {
    const Var lane("lane");
    const Var in_tile("in_tile");
    total.bound(y, 0, knobs.band_rows).align_storage(x, lanes);
    total.vectorize(x, lanes, TailStrategy::RoundUp);
    outer.insert(outer.begin(), {lane, y, in_tile, across, x});
    total.update()
        .split(x, x, lane, lanes, TailStrategy::RoundUp)
        .split(across, across, in_tile, knobs.across, TailStrategy::RoundUp)
        .reorder(outer)
        .never_partition_all()
        .vectorize(lane)
        .unroll(y)
        .unroll(in_tile);
    return {total, across};
}

inline void schedule_correlation(Correlation s, const CorrelationKnobs &knobs,
                                 const Target &target) {
    const int lanes = lanes_of(s.volume.type(), target);
    const Var tile_x("tile_x");
    const Var tile_dx("tile_dx");
    const Var tile_dy("tile_dy");
    // Bounds a task's scratch when there are very many offsets.
    const int most_offsets = (32 / knobs.across) * knobs.across;
    in_vectors(s.volume, lanes)
        .tile(x, y, tile_x, band, x, y, knobs.tile_width / lanes, knobs.band_rows,
              TailStrategy::GuardWithIf)
        .tile(dx, dy, tile_dx, tile_dy, dx, dy, most_offsets, most_offsets,
              TailStrategy::GuardWithIf)
        .reorder(x, y, dx, dy, tile_x, tile_dx, tile_dy, band)
        .never_partition({y, dx, dy});
    const Var task = run_in_parallel(s.volume, {tile_x, tile_dx, tile_dy, band, part, group, n});

    // The loop over n has one iteration. It lies inside the test that skips rows of padding.
    s.total.compute_at(s.volume, task);
    const LoopLevel tile =
        in_register_tiles(s.total, dx, {n, b_row, s.passes.x, band, part, group}, knobs, lanes);
    sum_in_registers(s.dot, tile, dx, s.channels);
    in_whole_vectors(s.a_samples, {s.total, s.passes.x}, x, lanes);
    in_whole_vectors(s.b_samples, {s.total, n}, x, lanes);
    // An odd number of cache lines from row to row spreads a column over all cache sets.
    s.a_samples.bound_storage(x, knobs.tile_width + lanes).bound_storage(y, knobs.band_rows);
}

inline void schedule_correlation_grad(CorrelationGrad s, const CorrelationKnobs &knobs,
                                      const Target &target) {
    const int lanes = lanes_of(s.result.type(), target);
    const Var tile_x("tile_x");
    const Var tile_c("tile_c");
    in_vectors(s.result, lanes)
        .tile(x, y, tile_x, band, x, y, knobs.tile_width / lanes, knobs.band_rows,
              TailStrategy::GuardWithIf)
        .split(c, tile_c, c, knobs.most_channels, TailStrategy::GuardWithIf)
        .reorder(x, y, c, tile_x, band, tile_c)
        .never_partition({y, c});
    const Var task = run_in_parallel(s.result, {tile_x, band, tile_c, part, group, n});

    s.total.compute_at(s.result, task);
    const LoopLevel tile =
        in_register_tiles(s.total, c, {n, s.passes.x, s.passes.y, band, part, group}, knobs, lanes);
    sum_in_registers(s.dot, tile, c, s.offsets);
    in_whole_vectors(s.weights, {s.total, n}, x, lanes);
    in_whole_vectors(s.samples, {s.total, n}, x, lanes);
    s.weights.bound_storage(x, knobs.tile_width + lanes).bound_storage(y, knobs.band_rows);
    for (Func &table : s.tables) {
        if (s.weights.has_update_definition() || table.has_update_definition()) {
            table.compute_root();
        }
    }
}

// `result` reads `computed` in another order. `sizes` are those of its axes after x. Halide must be
// told them, or it would doubt their signs and so the bounds of the fused loop over tasks.
inline void schedule_rearranged(Func result, Func computed, const std::vector<Expr> &sizes,
                                bool is_planar, const Target &target) {
    computed.compute_root();
    for (size_t i = 0; i < sizes.size(); ++i) {
        computed.bound(computed.args().at(i + 1), 0, sizes[i]);
    }
    if (!is_planar) {
        result.reorder(x, c, y);
    }
    result.vectorize(x, lanes_of(result.type(), target), TailStrategy::GuardWithIf);
    run_in_parallel(result, is_planar ? std::vector{c, n} : std::vector{y, n});
}

} // namespace sylvite::cpu
