// Correlation as a tiled matrix product. A block stages both operands in shared memory, a pass at a
// time, and each thread sums a band of rows by several offsets or channels in registers. Halide
// keeps no registers across a barrier, so the totals between passes are in shared memory too.
#pragma once

#include "generators/algorithms/correlation_scatter.h"
#include "schedules/gpu/loops.h"
#include "schedules/knobs.h"

namespace sylvite::gpu {

struct CorrelationKnobs {
    CorrelationForm form{.band_rows = 3, .most_channels = 4, .dense = Dense::none};
    ScatterTile tile;
};

// `offsets` and `step` are along a row of one phase, where they are known.
inline CorrelationKnobs correlation_knobs(Type type, std::optional<int64_t> offsets,
                                          std::optional<int64_t> step) {
    const int across = offsets ? best_register_tile(*offsets) : step == 1 ? 9 : 7;
    CorrelationKnobs knobs{.tile = {across, (across == 9 ? 24 : 32) / type.bytes()}};
    CorrelationForm &form = knobs.form;
    form.has_full_passes = true;
    const int64_t totals = int64_t{kWarp} * form.band_rows * across * knobs.tile.deep;
    const int64_t for_each_channel =
        int64_t{kWarp} * form.band_rows +
        (kWarp + (across - 1) * step.value_or(kLongestColumnStep)) * knobs.tile.deep;
    constexpr int64_t kSharedBytes = 47 << 10;
    const int64_t room = (kSharedBytes / type.bytes() - totals) / for_each_channel;
    form.most_channels = static_cast<int>(std::clamp<int64_t>(room / 4 * 4, 2, 16));
    return knobs;
}

inline CorrelationKnobs gradient_knobs(Type type) {
    CorrelationKnobs knobs{.tile = {8, 16 / type.bytes()}};
    knobs.form.most_offsets = 24;
    knobs.form.longest_stretch = 64;
    return knobs;
}

// Fills in `chosen` from `usual`, and gives the result.
inline CorrelationKnobs tuned(CorrelationKnobs usual, GroupKnobs &chosen) {
    fill_in(chosen, {.block_height = usual.tile.deep,
                     .band_rows = usual.form.band_rows,
                     .register_width = usual.tile.across,
                     .pass_channels = usual.form.has_full_passes ? usual.form.most_channels : 0});
    usual.form.band_rows = chosen.band_rows;
    usual.form.most_channels = chosen.pass_channels;
    return {usual.form, {chosen.register_width, chosen.block_height}};
}

// `deep` is the axis of `func` that is dense in an interleaved tensor.
inline void stage_operand(const Func &func, const LoopLevel &level, const Var &deep, int warps,
                          bool is_interleaved) {
    Func staged = finished(func).compute_at(level).store_in(MemoryType::GPUShared);
    staged.reorder(y, deep, x);
    if (!is_interleaved) {
        share_between_warps(staged, deep, warps);
        return;
    }
    constexpr int kSector = 8;
    const Var in_sector("in_sector");
    const Var column("column");
    staged.split(deep, deep, in_sector, kSector, kGuard)
        .split(x, x, column, kWarp / kSector, kGuard)
        .split(x, x, warp, warps, kGuard)
        .reorder(y, deep, x, in_sector, column, warp)
        .fuse(in_sector, column, lane)
        .gpu_threads(lane, warp)
        .never_partition_all();
}

// Returns the loop over blocks.
inline LoopLevel schedule_stores(Scattered s, bool is_interleaved) {
    Stage stores = s.result.update().allow_race_conditions();
    stores.split(x, block_x, lane, kWarp, kGuard)
        .reorder(s.place.x, s.place.y, lane, s.place.z, block_x, s.place[3], s.place[4], s.place[5],
                 s.place[6]);
    if (is_interleaved) {
        const RVar both("both");
        const RVar thread("thread");
        stores.reorder(lane, s.place.y)
            .fuse(s.place.x, lane, both)
            .split(both, both, thread, kWarp)
            .gpu_threads(thread);
    } else {
        stores.gpu_threads(lane);
    }
    // Only in pairs: behind a fusion of more, Halide cannot tell that a block has just one tile.
    const std::array blocks{RVar("first_pair"), RVar("second_pair"), RVar("third_pair")};
    stores.fuse(block_x, s.place[3], blocks[0])
        .fuse(s.place[4], s.place[5], blocks[1])
        .fuse(s.place[6], n, blocks[2])
        .gpu_threads(s.place.z)
        .gpu_blocks(blocks[0], blocks[1], blocks[2])
        .never_partition_all();
    return {s.result, blocks[0]};
}

// `total` has a band of rows by `across` for each thread of (x, deep).
inline void sum_in_registers(Func total, Func dot, const Var &across, const RDom &reduction) {
    total.store_in(MemoryType::GPUShared).bound_extent(x, kWarp);
    for (const Var &point : {band, part, group, n}) {
        total.bound_extent(point, 1);
    }
    dot.compute_at(total, x).store_in(MemoryType::Register).unroll(y).unroll(across);
    dot.update().reorder(y, across, reduction.x).unroll(y).unroll(across).never_partition_all();
}

inline void schedule_correlation(Correlation s, const Scattered &stores, const ScatterTile &tile,
                                 bool is_interleaved) {
    s.total.compute_at(schedule_stores(stores, is_interleaved))
        .bound(y, 0, s.form.band_rows)
        .bound_extent(dx, tile.across)
        .bound_extent(b_row, tile.deep);
    for (Stage stage : definitions_of(s.total)) {
        stage.reorder(y, dx, x, b_row).unroll(y).unroll(dx).gpu_threads(x, b_row);
        stage.never_partition_all();
    }
    s.total.update().reorder(y, dx, x, b_row, s.passes.x);
    sum_in_registers(s.total, s.dot, dx, s.channels);
    s.dot.update().unroll(s.channels.x);
    s.b_samples.bound_extent(y, tile.deep);
    for (const Func &samples : {s.a_samples, s.b_samples}) {
        stage_operand(samples, {s.total, s.passes.x}, c, tile.deep, is_interleaved);
    }
}

inline void schedule_correlation_grad(CorrelationGrad s, const Scattered &stores,
                                      const ScatterTile &tile, bool is_interleaved) {
    const Var in_run("in_run");
    s.total.compute_at(schedule_stores(stores, is_interleaved))
        .bound(y, 0, s.form.band_rows)
        .bound_extent(c, tile.across * tile.deep);
    for (Stage stage : definitions_of(s.total)) {
        stage.split(c, c, in_run, tile.across, Halide::TailStrategy::RoundUp)
            .reorder(y, in_run, x, c)
            .unroll(y)
            .unroll(in_run)
            .gpu_threads(x, c)
            .never_partition_all();
    }
    s.total.update().reorder(y, in_run, x, c, s.passes.x, s.passes.y);
    sum_in_registers(s.total, s.dot, c, s.offsets);
    stage_operand(s.weights, {s.total, s.passes.x}, dx, tile.deep, is_interleaved);
    stage_operand(s.samples, {s.total, s.passes.x}, c, tile.deep, is_interleaved);
    for (const Func &table : s.tables) {
        if (s.weights.has_update_definition() || table.has_update_definition()) {
            schedule_table(table);
        }
    }
}

} // namespace sylvite::gpu
