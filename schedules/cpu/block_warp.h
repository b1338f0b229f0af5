// Threads share tiles of the result, and a tile works out its places once for all channels.
#pragma once

#include "generators/algorithms/block_warp.h"
#include "schedules/cpu/relayout.h"
#include "schedules/cpu/warp.h"

namespace sylvite::cpu {

// Stages in scratch run past the end of a row to a whole vector, so they have places there too.
inline int place_lanes(const Target &target) {
    return std::max(lanes_of(Halide::Float(32), target), kTransposedBlock);
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a generator cannot go on without it.
inline const Var warp_lane("warp_lane");

inline bool is_rgb(const WarpBlocks &s) {
    return s.reads == BlockReads::rgb_planes || s.reads == BlockReads::rgb_pixels;
}

// Returns the loop that has the places: that over tiles, or for RGB that over a tile's rows. x is
// left counting runs of 8 pixels, and `warp_lane` counts within one.
inline LoopLevel in_tiles_of_places(Func result, WarpBlocks s, int width, const DenseRows &dense,
                                    const Target &target) {
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    result.split(x, x, warp_lane, kTransposedBlock, TailStrategy::GuardWithIf)
        .tile(x, y, tile_x, tile_y, x, y, width / kTransposedBlock, 8, TailStrategy::GuardWithIf)
        .reorder(warp_lane, x, y, c, tile_x, tile_y, n)
        .never_partition_all();
    const Var task = run_in_parallel(result, {tile_x, tile_y, n});
    if (is_rgb(s)) {
        result.reorder(c, y);
        for (Func stage : {s.motion, s.places}) {
            stage.store_in(MemoryType::Stack).bound_storage(x, width);
        }
    }
    LoopLevel level(result, is_rgb(s) ? y : task);
    stage_rows(s.motion.compute_at(level), dense.flow, place_lanes(target));
    schedule_places(s.places.compute_at(level), s.border, place_lanes(target));
    return level;
}

inline void store_runs(Func result) {
    result.vectorize(warp_lane).partition(x, Halide::Partition::Auto);
    result.specialize(result.output_buffer().dim(0).stride() == 1);
}

// Gathers the blocks of one vector of `user`, which take 4 registers for a plane and 12 for RGB.
inline void gather_words(Func words, const Func &user) {
    words.compute_at(user, x).store_in(MemoryType::Register).reorder(c, tap_y, x);
    words.unroll(c).unroll(tap_y).unroll(x);
}

// In the next two schedules, vectors run along x. A tile has 256 x 8 pixels, so that its rows are
// long enough to stream and rough motion rereads few of them. It is finished a plane at a time, and
// what each plane goes through stays in the second-level cache: 48 KiB of places, or 16 KiB of them
// and 32 KiB of the gradient's sums. RGB is finished a row at a time, within 18 KiB of the first.
constexpr int kWarpTileWidth = 256;

inline void schedule_warp_along_rows(BlockWarp s, const DenseRows &dense, const Target &target) {
    in_tiles_of_places(s.result, s.blocks, kWarpTileWidth, dense, target);
    const bool has_planes = !is_rgb(s.blocks);
    if (!has_planes) {
        s.result.bound(c, 0, 3);
        s.samples.bound(c, 0, 3).reorder(c, x).unroll(c);
    }
    store_runs(s.result);
    s.samples.compute_at(s.result, y).store_in(MemoryType::Stack).bound_storage(x, kWarpTileWidth);
    s.samples.vectorize(x, kTransposedBlock, TailStrategy::RoundUp).never_partition_all();
    if (has_planes) {
        s.samples.specialize(dense.image);
    }
    gather_words(s.blocks.words, s.samples);
}

// Returns the loop that has the places.
inline LoopLevel in_tiles_of_slopes(BlockWarpGrad s, int width, const DenseRows &dense,
                                    const Target &target) {
    LoopLevel level = in_tiles_of_places(s.result, s.blocks, width, dense, target);
    store_runs(s.result.bound(c, 0, 2));
    s.slopes.compute_at(level).vectorize(x, kTransposedBlock, TailStrategy::RoundUp);
    s.slopes.never_partition_all();
    return level;
}

inline void schedule_warp_along_rows(BlockWarpGrad s, const DenseRows &dense,
                                     const Target &target) {
    const LoopLevel level = in_tiles_of_slopes(s, kWarpTileWidth, dense, target);
    s.products.never_partition_all().vectorize(x, kTransposedBlock, TailStrategy::RoundUp);
    Stage adding = s.products.update().never_partition_all();
    adding.split(x, x, warp_lane, kTransposedBlock, TailStrategy::RoundUp);
    adding.vectorize(warp_lane).unroll(tap_x).unroll(tap_y);
    if (is_rgb(s.blocks)) {
        s.slopes.store_in(MemoryType::Stack).bound_storage(x, kWarpTileWidth);
        s.products.compute_at(s.slopes, x).store_in(MemoryType::Register);
        s.products.unroll(tap_x).unroll(tap_y);
        adding.reorder(warp_lane, tap_x, tap_y, s.runs.x, x, y).unroll(s.runs.x);
        s.upstream.compute_at(level);
    } else {
        s.products.compute_at(level);
        adding.reorder(warp_lane, tap_x, tap_y, x, y, s.runs.x).specialize(dense.image);
        s.upstream.compute_at(s.products, y);
    }
    s.upstream.store_in(MemoryType::Stack).bound_storage(x, kWarpTileWidth);
    stage_rows(s.upstream, dense.upstream, kTransposedBlock);
    gather_words(s.blocks.words, s.products);
}

// In the next two schedules, vectors are 8 interleaved channels, and there must be that many.
// A result or a dy of planes is transposed in registers, 8 pixels at a time. A row of a tile reads
// about two rows of 64 pixels, which at 256 channels take 128 KiB of the second-level cache.
constexpr int kPixelTileWidth = 64;

inline void schedule_warp_along_channels(BlockWarp s, const DenseRows &dense, bool gives_planes,
                                         const Target &target) {
    s.masks.compute_at(in_tiles_of_places(s.result, s.blocks, kPixelTileWidth, dense, target));
    s.masks.vectorize(x, place_lanes(target), TailStrategy::RoundUp).never_partition_all();
    if (!gives_planes) {
        s.result.reorder(c, warp_lane, x, y)
            .vectorize(c, kTransposedBlock, TailStrategy::ShiftInwards);
        return;
    }
    const Var line("line");
    s.result.split(c, c, line, kTransposedBlock, TailStrategy::ShiftInwards)
        .reorder(warp_lane, line, x, c, y)
        .vectorize(warp_lane)
        .unroll(line)
        .partition(x, Halide::Partition::Auto);
    s.samples.compute_at(s.result, x)
        .reorder_storage(c, x, y, n)
        .bound_storage(x, kTransposedBlock)
        .reorder(c, x)
        .vectorize(c)
        .unroll(x, kTransposedBlock, TailStrategy::RoundUp);
}

// A pixel's four dot products are summed in registers.
inline void schedule_warp_along_channels(BlockWarpGrad s, const DenseRows &dense,
                                         const Target &target) {
    const LoopLevel tile = in_tiles_of_slopes(s, kPixelTileWidth, dense, target);
    Func sums = s.dots.in().compute_at(tile).reorder(tap_x, tap_y, x, y);
    sums.unroll(tap_x).unroll(tap_y).never_partition_all();
    s.dots.update().atomic().vectorize(s.slots.x);
    s.products.compute_at(sums, x).store_in(MemoryType::Register);
    s.products.reorder_storage(c, tap_x, tap_y, x, y, n);
    s.products.update().reorder(c, tap_x, tap_y, s.runs.x);
    for (Stage stage : definitions_of(s.products)) {
        stage.vectorize(c).unroll(tap_x).unroll(tap_y).never_partition_all();
    }
    stage_pixels(s.upstream.compute_at(sums, y).hoist_storage(tile), dense.upstream,
                 kTransposedBlock);
}

} // namespace sylvite::cpu
