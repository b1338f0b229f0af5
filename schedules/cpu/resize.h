// A resize in blocks is a chain of small matrix products, with a register tile of one vector by
// several rows. Those rows are crossed from left to right, so that memory is read in order.
#pragma once

#include "generators/algorithms/resize_blocks.h"
#include "generators/algorithms/resize_pixels.h"
#include "schedules/cpu/loops.h"
#include "schedules/knobs.h"

namespace sylvite::cpu {

// Computes the lookup tables that `reader` needs, once for the call.
inline void schedule_tables_of(const Func &reader, int lanes) {
    for (stages::Stage stage : stages::stages_behind(reader)) {
        if (!stage.is_image() && !stage.func.function().same_as(reader.function())) {
            for (Stage definition : definitions_of(stage.func.compute_root())) {
                definition.never_partition_all().vectorize(stage.func.args()[0], lanes / 2,
                                                           TailStrategy::RoundUp);
            }
        }
    }
}

inline void schedule_block_tables(BlockResampling s, int lanes) {
    schedule_tables_of(s.matrix, lanes);
    schedule_tables_of(s.down, lanes);
    s.matrix.compute_root().bound(s.lane, 0, lanes).vectorize(s.lane);
    for (Stage definition : definitions_of(s.matrix)) {
        definition.parallel(s.block, 64, TailStrategy::GuardWithIf).never_partition_all();
    }
}

// `shrink` is the source's width divided by the result's.
inline void schedule_block_resampling(BlockResampling s, Func result, const Expr &shrink,
                                      GroupKnobs &knobs, const Target &target) {
    // Each row has one accumulator, so 12 rows and a column of the matrix fit the 16 registers of
    // AVX2. Eight would hide the latency of two FMA units; more also share each load of the matrix.
    constexpr int kRows = 12;
    // The vertical pass is made this many elements of each row at a time. 12 such rows of f32 take
    // 36 KiB, which is meant to stay in the first-level cache.
    constexpr int kChunk = 768;
    fill_in(knobs, {.tile_height = 2 * kRows});
    const int lanes = lanes_of(Halide::Float(32), target);
    const int down_lanes = 4 * lanes;
    schedule_block_tables(s, lanes);

    const Var chunk("chunk");
    const Var line("line");
    const Expr blocks = cast<int>((kChunk - down_lanes - 2 * s.length) / (lanes * shrink));
    result.tile(x, y, x, y, s.lane, line, lanes, kRows, TailStrategy::GuardWithIf)
        .split(x, chunk, x, clamp(blocks, 1, kChunk / lanes), TailStrategy::GuardWithIf)
        .vectorize(s.lane)
        .unroll(line);
    parallel_strips(result, (knobs.tile_height + kRows - 1) / kRows);
    result.never_partition_all().partition(x, Halide::Partition::Auto);

    s.across.compute_at(result, x)
        .store_in(MemoryType::Register)
        .bound(s.lane, 0, lanes)
        .bound_extent(s.block, 1)
        .vectorize(s.lane)
        .unroll(y);
    s.across.update().reorder(s.lane, y, s.across.rvars(0)[0]).vectorize(s.lane).unroll(y);

    Func down = s.down.in();
    down.compute_at(result, chunk)
        .bound_storage(x, kChunk + lanes)
        .vectorize(x, down_lanes, TailStrategy::RoundUp)
        .never_partition_all()
        .partition(x, Halide::Partition::Auto);
    for (Stage sum : definitions_of(s.down.compute_at(down, x))) {
        sum.vectorize(x);
    }
    for (Func tile : {s.across, down}) {
        tile.bound_extent(y, kRows).bound_extent(c, 1).bound_extent(n, 1);
    }
}

// `shrink` is as above. Eight rows share each load of an index and a weight. Where they also
// share most of their taps, `converts_once` keeps the source as floats.
inline void schedule_pixel_resampling(PixelResampling s, Func result, const Expr &shrink,
                                      int channels, bool converts_once, const Target &target) {
    constexpr int kRows = 8;
    constexpr int kPixels = 8; // These are rounded and stored together.
    // Both passes' rows of f32 then stay in the first-level cache.
    constexpr int kChunk = 576;
    constexpr int kMostPixels = 96;
    const int lanes = lanes_of(Halide::Float(32), target);
    schedule_tables_of(s.across, lanes);
    // The last tile is computed whole, and what it reads from these is trusted as an address.
    s.row_of.align_extent(x, kRows);
    s.start.align_extent(x, kPixels);

    const Var chunk("chunk");
    const Var line("line");
    const Var pixel("pixel");
    const Expr runs = cast<int>(kChunk / (kPixels * channels * shrink));
    result.bound(c, 0, channels)
        .split(x, x, pixel, kPixels, TailStrategy::GuardWithIf)
        .tile(x, y, chunk, y, x, line, clamp(runs, 1, kMostPixels / kPixels), kRows,
              TailStrategy::GuardWithIf)
        .reorder(c, pixel, x, line, chunk, y)
        .vectorize(c)
        .vectorize(pixel);
    const LoopLevel task(result, parallel_strips(result, 2, {n}));
    result.never_partition_all().partition(x, Halide::Partition::Auto);

    s.bytes.compute_at(result, x)
        .store_in(MemoryType::Register)
        .bound(s.lane, 0, PixelResampling::kLanes)
        .bound_extent(x, kPixels)
        .bound_extent(y, 1)
        .bound_extent(n, 1)
        .vectorize(s.lane)
        .vectorize(x);

    Func across = s.across.in();
    across.compute_at(result, chunk)
        .hoist_storage(task)
        .bound(s.lane, 0, PixelResampling::kLanes)
        .bound_storage(x, kMostPixels)
        .bound_extent(y, kRows)
        .bound_extent(n, 1)
        .reorder(s.lane, y, x)
        .vectorize(s.lane)
        .unroll(y)
        .never_partition_all();
    if (s.across.has_update_definition()) {
        // Each row's sum lies a whole register from the next. LLVM would otherwise keep several in
        // one, and then only some of them would use FMA.
        s.across.compute_at(across, x).align_storage(s.lane, lanes).vectorize(s.lane).unroll(y);
        s.across.update().reorder(s.lane, y, s.across.rvars(0)[0]).vectorize(s.lane).unroll(y);
    }

    if (converts_once) {
        in_whole_vectors(s.real, {result, chunk}, x, 4 * lanes);
    }
    Func down = s.down.in();
    // Rows a literal apart need no registers. Beside the chunk, a row holds up to 49 taps of four
    // channels, and is rounded up to whole vectors.
    down.compute_at(result, chunk)
        .hoist_storage(task)
        .bound_storage(x, kChunk + 200 + 5 * lanes)
        .vectorize(x, 4 * lanes, TailStrategy::RoundUp)
        .never_partition_all()
        .partition(x, Halide::Partition::Auto);
    if (s.down.has_update_definition()) {
        for (Stage sum : definitions_of(s.down.compute_at(down, x))) {
            sum.vectorize(x);
        }
    }
}

} // namespace sylvite::cpu
