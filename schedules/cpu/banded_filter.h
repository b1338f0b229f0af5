// A task filters a band of whole rows: down them in narrow tiles, and then along each.
#pragma once

#include "generators/algorithms/banded_filter.h"
#include "schedules/cpu/tables.h"

namespace sylvite::cpu {

// Both passes hold eight vectors of sums and one weight in registers. That is enough to hide the
// latency of two FMA units, and each FMA takes one load. On AVX2 a tile's samples are 256 bytes a
// row, so they stay in a 32 KiB first-level cache up to a radius of about 45, and in the second
// beyond. The band's 32 rows of sums fit 512 KiB up to 4096 f32 a row.
//
// `result` is a plain function of s.across.
inline void schedule_banded_filter(Func result, BandedFilter s, const Target &target) {
    constexpr int kBandRows = 32;
    constexpr int kVectors = 8;
    const int lanes = lanes_of(s.down.type(), target);
    const LoopLevel band(result, parallel_strips(result, kBandRows));
    const LoopLevel row(result, y);
    result.never_partition_all()
        .vectorize(x, 2 * lanes, TailStrategy::GuardWithIf)
        .partition(x, Halide::Partition::Auto);
    in_whole_vectors(s.across.in(), row, x, kVectors * lanes);
    in_whole_vectors(s.line, row, x, lanes);
    s.across.in().hoist_storage(band);
    s.line.hoist_storage(band);

    const Var tile("tile");
    Func down = s.down.in();
    down.compute_at(band)
        .align_storage(x, lanes)
        .split(x, tile, x, kVectors * lanes, TailStrategy::RoundUp)
        .reorder(x, y, tile)
        .vectorize(x)
        .never_partition_all();
    in_whole_vectors(s.samples, {down, tile}, x, lanes);
    s.samples.hoist_storage(band);
    schedule_tables_behind(result);
}

} // namespace sylvite::cpu
