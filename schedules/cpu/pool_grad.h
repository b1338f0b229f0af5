// The adjoints of pooling run in tiles, each of which finds the windows over it for itself.
#pragma once

#include "generators/algorithms/pool_winners.h"
#include "schedules/cpu/pool_tiles.h"

namespace sylvite::cpu {

// A tile of an adjoint has at most this many channels.
constexpr int kPoolGradChannels = 64;

inline Var vector_axis(Dense dense) {
    return dense == Dense::c ? c : x;
}

// Tiles a result of any depth, whose last vector of channels has a mask.
inline LoopLevel tile_channels(Func result, const TileSize &tile, int lanes) {
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    const Var tile_c("tile_c");
    in_vectors(result, lanes, c)
        .tile(x, y, tile_x, tile_y, x, y, max(tile.width, 1), max(tile.height, 1),
              TailStrategy::GuardWithIf)
        .split(c, tile_c, c, kPoolGradChannels / lanes, TailStrategy::GuardWithIf)
        .reorder(Var("lane"), c, x, y, tile_c, tile_x, tile_y, n)
        .never_partition({y});
    return {result, run_in_parallel(result, {tile_c, tile_x, tile_y, n})};
}

// When the number of taps is known only at run time, each tap is a pass along a row, whose
// addresses are then worked out once.
inline void in_passes(Func func, const LoopLevel &level, const Var &axis, int lanes) {
    in_whole_vectors(func, level, axis, lanes);
    if (func.has_update_definition() && axis.same_as(x)) {
        func.update().reorder(x, func.rvars().front());
    } else if (func.has_update_definition()) {
        func.update().reorder(c, x, func.rvars().front());
    }
}

// Gives strides of 1 and 2 their dense loads.
inline void specialize_strides(const Func &func, const Window &columns, const Expr &also) {
    Stage stage = definitions_of(func).back();
    for (const int stride : literal(columns.stride) ? std::vector<int>() : std::vector{1, 2}) {
        stage.specialize(columns.stride == stride && also);
    }
}

// A tile's stages take 16 to 64 KiB each, and so stay in the second-level cache together.
inline void schedule_pool_grad(PoolGrad s, const TileSize &tile, Dense dense,
                               const Target &target) {
    const int lanes = lanes_of(s.across.type(), target);
    const bool planar = dense != Dense::c;
    const LoopLevel level =
        planar ? LoopLevel(s.result, tile_rows(s.result, tile, lanes, TailStrategy::GuardWithIf))
               : tile_channels(s.result, tile, lanes);
    for (const Func &stage : {s.source, s.row_winner, s.winner, s.down, s.across}) {
        // Deep pixels are written by the stage that sums them, so that misses overlap work.
        const bool is_last = stage.function().same_as(s.across.function());
        if (stage.defined() && (planar || !is_last || !literal(s.columns.taps))) {
            in_passes(stage, level, vector_axis(dense), lanes);
        }
    }
    if (planar) {
        specialize_strides(s.across, s.columns, gathers_densely(s.columns));
        if (s.row_winner.defined()) {
            specialize_strides(s.row_winner, s.columns, ir::const_true());
        }
    }
    compute_tables(s.tap_counts);
}

// A tile has about 64 x 8 windows. With their margins they take 330 KiB, which stay in the
// second-level cache.
inline void schedule_channel_winners(PoolWinners s, const TileSize &tile, const Target &target) {
    const Var task = tile_blocks(s.result, tile, kPoolGradChannels, 1, s.shares.type(), target);
    store_blocks(s.windows, {s.result, task}, s.shares.type(), target)
        .partition(x, Partition::Auto);
    if (s.column_taps.defined()) {
        const int lanes = lanes_of(s.shares.type(), target);
        store_blocks(s.column_winner, {s.windows, y}, s.shares.type(), target)
            .hoist_storage(s.result, task);
        in_registers(s.column_taps, {s.column_winner, c}, c, lanes);
        in_registers(s.window_taps, {s.windows, c}, c, lanes);
        in_registers(s.share_taps, {s.result, c}, c, lanes);
    }
}

// The stages of a tile of 256 x 32 samples take 90 KiB with a stride of 2, and 140 KiB with a
// stride of 1. Tiles that fit the first-level cache lose more to their margins than they gain.
inline void schedule_row_winners(PoolWinners s, const GroupKnobs &knobs, int stride, Type loaded,
                                 const Target &target) {
    const int lanes = lanes_of(s.shares.type(), target);
    const bool has_masks = has_masked_loads(loaded, target);
    const LoopLevel task = tile_bands(s.result, {knobs.tile_width, knobs.tile_height}, lanes,
                                      knobs.tile_height, has_masks)
                               .first;
    const Var column("column");
    const Var row("row");
    const Var lane("lane");
    if (stride > 1) {
        // Each phase of the stride reads its windows densely, and their stores are interleaved.
        s.shares.compute_at(task)
            .align_bounds(x, stride)
            .align_bounds(y, stride)
            .align_storage(x, stride * lanes)
            .tile(x, y, column, row, stride, stride, TailStrategy::RoundUp)
            .split(x, x, lane, lanes, TailStrategy::RoundUp)
            .reorder(lane, column, row, x, y)
            .vectorize(lane)
            .unroll(column)
            .unroll(row)
            .never_partition_all();
    }
    for (Func stage : {s.column_winner, s.windows}) {
        stage.compute_at(task).align_storage(x, lanes);
        in_row_groups(stage, lanes, 1, has_masks ? Partition::Never : Partition::Auto);
    }
}

} // namespace sylvite::cpu
