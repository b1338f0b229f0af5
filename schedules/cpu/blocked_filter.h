// A large kernel is applied in tiles, to a column of eight vectors at a time.
#pragma once

#include "generators/algorithms/blocked_filter.h"
#include "schedules/cpu/tables.h"

namespace sylvite::cpu {

// The registers hold 8 vectors of sums, 4 weights and 4 vectors of samples, so a step takes 15
// loads for 32 FMAs. For 31 x 31 weights on RGB, a block reads 15 KiB of samples, and a tile's
// stages take under 300 KiB.
//
// `result` is a plain function of s.result.
inline void schedule_blocked_filter(Func result, BlockedFilter s, const Target &target) {
    constexpr int kTileWidth = 256;
    constexpr int kTileHeight = 64;
    constexpr int kBlockRows = 8;
    const int lanes = lanes_of(Halide::Float(32), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    in_vectors(result, 2 * lanes)
        .tile(x, y, tile_x, tile_y, x, y, kTileWidth / (2 * lanes), kTileHeight,
              TailStrategy::GuardWithIf)
        .never_partition({y});
    const LoopLevel tile(result, run_in_parallel(result, {tile_x, tile_y, c, n}));

    const Var lane("lane");
    const Var line("line");
    Func stored = s.sums.in();
    stored.compute_at(tile)
        .align_storage(x, lanes)
        .tile(x, y, lane, line, lanes, kBlockRows, TailStrategy::RoundUp)
        .never_partition_all()
        .vectorize(lane)
        .unroll(line);
    s.sums.compute_at(stored, x).update().reorder(x, y, s.groups.x);
    s.partial.compute_at(s.sums, s.groups.x);
    s.partial.update(0).reorder(x, s.steps.x, y, s.steps.y, s.steps.z).unroll(s.steps.x);
    s.partial.update(1).reorder(x, y, s.last_rows.x, s.last_rows.y);
    for (const Func &func : {s.sums, s.partial}) {
        for (Stage stage : definitions_of(func)) {
            stage.never_partition_all().vectorize(x).unroll(y);
        }
    }
    in_whole_vectors(s.samples, {stored, s.point}, x, lanes);
    s.samples.hoist_storage(tile);
    if (s.mixes_rows) {
        in_whole_vectors(s.source, tile, x, lanes);
    }
    schedule_tables_behind(result);
}

} // namespace sylvite::cpu
