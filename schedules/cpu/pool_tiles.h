// The schedules of pooling and of its adjoints share these loops. Vectors run either along rows or
// along the channels of deep pixels.
#pragma once

#include "runtime/catalogue/pool.h"
#include "schedules/cpu/loops.h"
#include "schedules/cpu/tiles.h"
#include "schedules/knobs.h"

namespace sylvite::cpu {

using Halide::Partition;

struct TileSize {
    Expr width, height;
};

// Tiles one definition of a result whose stages are all safe to over-read, and returns the loop
// over tiles.
inline Var tile_rows(Stage stage, const TileSize &tile, int lanes, TailStrategy tail) {
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    const Var lane("lane");
    stage.split(x, x, lane, lanes, tail)
        .vectorize(lane)
        .tile(x, y, tile_x, tile_y, x, y, max(ceil_div(tile.width, lanes), 1), max(tile.height, 1),
              TailStrategy::GuardWithIf)
        .never_partition({y});
    return run_in_parallel(stage, {tile_x, tile_y, c, n});
}

// Rows of this many vectors repay the work of finding where their borders end.
inline Expr has_wide_rows(const Func &result, int lanes) {
    return result.output_buffer().width() >= 4 * lanes;
}

// Tiles a result, and within each tile takes `band` rows at a time. The last vector of a row
// overlaps the one before it if there is one, since a masked store can cost as much as ten others.
// Returns the loops over tiles and over bands.
inline std::pair<LoopLevel, LoopLevel> tile_bands(Func result, const TileSize &tile, int lanes,
                                                  int band, bool partitions_wide_rows) {
    const Var bands("bands");
    const auto in_bands = [&](Stage stage, TailStrategy tail, Partition along_rows) {
        const Var task = tile_rows(stage, tile, lanes, tail);
        stage.split(y, bands, y, band, TailStrategy::GuardWithIf)
            .never_partition({y, bands})
            .partition(x, along_rows);
        return task;
    };
    if (partitions_wide_rows) {
        in_bands(result.specialize(has_wide_rows(result, lanes)), TailStrategy::ShiftInwards,
                 Partition::Auto);
    }
    in_bands(result.specialize(result.output_buffer().width() >= lanes), TailStrategy::ShiftInwards,
             Partition::Never);
    return {{result, in_bands(result, TailStrategy::GuardWithIf, Partition::Never)},
            {result, bands}};
}

// Computes `step` elements along `axis` as separate vectors, and leaves `axis` counting steps. LLVM
// would pack and unpack the masks of one wide vector.
inline Stage in_steps(Stage stage, const Var &axis, int step, int lanes, TailStrategy tail) {
    const Var part("part");
    const Var lane("lane");
    return stage.split(axis, axis, part, step, tail)
        .split(part, part, lane, std::min(lanes, step))
        .vectorize(lane)
        .unroll(part)
        .never_partition_all();
}

// Computes a stage in scratch in vectors of `lanes`, for `rows` rows at each step.
inline Stage in_row_groups(Stage stage, int lanes, int rows, Partition along_rows) {
    const Var lane("lane");
    const Var row("row");
    return stage.tile(x, y, lane, row, lanes, rows, TailStrategy::RoundUp)
        .vectorize(lane)
        .unroll(row)
        .never_partition_all()
        .partition(x, along_rows);
}

// Schedules a stage that reads the rows of a tensor of type `loaded`. Short rows mask every load,
// if the processor can. Long ones go a cache line at a time, so that each is prefetched once.
inline void read_rows(Func stage, const Func &result, int rows, Type loaded, const Target &target) {
    const int lanes = lanes_of(stage.types()[0], target);
    constexpr int kCacheLineBytes = 64;
    const int line = kCacheLineBytes / stage.types()[0].bytes();
    stage.align_storage(x, lanes);
    if (has_masked_loads(loaded, target)) {
        in_row_groups(stage.specialize(has_wide_rows(result, lanes)), line, rows, Partition::Auto);
        in_row_groups(stage, lanes, rows, Partition::Never);
    } else {
        in_row_groups(stage, lanes, rows, Partition::Auto);
    }
}

inline int block_channels(Type type) {
    return pool_block_channels(type.bytes());
}

// Leaves c counting blocks. The last block of a pixel overlaps the one before it, so no access
// needs a mask.
inline Stage in_blocks(Stage stage, Type type, const Target &target) {
    return in_steps(stage.reorder(c, x, y), c, block_channels(type), lanes_of(type, target),
                    TailStrategy::ShiftInwards);
}

// Computes a stage of deep pixels in scratch.
inline Func store_blocks(Func stage, const LoopLevel &level, Type type, const Target &target) {
    stage.compute_at(level).reorder_storage(c, x, y, n).align_storage(c, block_channels(type));
    in_blocks(stage, type, target);
    return stage;
}

// Tiles one definition of a result whose pixels hold a block or more, for `rows` rows at each step.
// Returns the loop over tiles. A thread goes down the image, so that the rows which two tiles share
// are still in its cache.
inline Var tile_blocks(const Stage &stage, const TileSize &tile, int channels, int rows, Type type,
                       const Target &target) {
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    const Var tile_c("tile_c");
    const Var row("row");
    return run_in_parallel(
        in_blocks(stage, type, target)
            .split(y, y, row, rows, TailStrategy::ShiftInwards)
            .tile(x, y, tile_x, tile_y, x, y, max(tile.width, 1),
                  max(ceil_div(tile.height, rows), 1), TailStrategy::GuardWithIf)
            .split(c, tile_c, c, channels / block_channels(type), TailStrategy::GuardWithIf)
            .reorder(row, Var("part"), c, x, y, tile_c, tile_y, tile_x, n)
            .unroll(row)
            .never_partition_all(),
        {tile_c, tile_y, tile_x, n});
}

// A loop over taps keeps its totals in registers, for the one step of `level` that reads them.
// A step may have several vectors along `axis`, and several `beside` them.
inline void in_registers(Func taps, const LoopLevel &level, const Var &axis, int lanes,
                         const Var &beside = y) {
    if (!taps.has_update_definition()) {
        return;
    }
    // LLVM puts a stack allocation of known size in registers. To demand them would fail where
    // Halide cannot bound the size, as for an image of one row.
    taps.compute_at(level).store_in(MemoryType::Stack);
    if (axis.same_as(c)) {
        taps.reorder_storage(c, x, y, n);
    }
    const Var lane("lane");
    for (Stage stage : definitions_of(taps)) {
        stage.split(axis, axis, lane, lanes, TailStrategy::RoundUp)
            .vectorize(lane)
            .unroll(axis)
            .unroll(beside);
    }
    std::vector<VarOrRVar> order{lane, axis, beside};
    std::ranges::copy(taps.rvars(), std::back_inserter(order));
    taps.update().reorder(order);
}

inline void compute_tables(std::vector<Func> &tables) {
    for (Func &table : tables) {
        table.compute_root();
    }
}

} // namespace sylvite::cpu
