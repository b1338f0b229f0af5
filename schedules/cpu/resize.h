// A resize in blocks is a chain of small matrix products, with a register tile of one vector by
// several rows. Those rows are crossed from left to right, so that memory is read in order.
#pragma once

#include "generators/algorithms/resize_blocks.h"
#include "schedules/cpu/loops.h"
#include "schedules/knobs.h"

namespace sylvite::cpu {

inline void schedule_block_tables(BlockResampling s, int lanes) {
    for (const Func &reader : {s.matrix, s.down}) {
        for (stages::Stage stage : stages::stages_behind(reader)) {
            if (!stage.is_image() && !stage.func.function().same_as(s.matrix.function())) {
                for (Stage definition : definitions_of(stage.func.compute_root())) {
                    definition.never_partition_all().vectorize(stage.func.args()[0], lanes / 2,
                                                               TailStrategy::RoundUp);
                }
            }
        }
    }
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

} // namespace sylvite::cpu
