// A task is a band of rows. For each tile of columns it packs the operand that does not move, and
// stores each register tile as soon as it is summed, so that cache misses hide behind the next.
#pragma once

#include "generators/algorithms/pixel_correlation.h"
#include "schedules/cpu/correlation.h"

namespace sylvite::cpu {

// A task takes a few rows from each of a few planes, so that it reads and writes long runs.
inline void schedule_padding(Func padded, int lanes) {
    const Var planes("planes");
    const Var strip("strip");
    in_whole_vectors(padded, LoopLevel::root(), x, lanes);
    padded.tile(c, y, planes, strip, c, y, 16, 8, TailStrategy::GuardWithIf)
        .reorder(x, y, c, strip, planes)
        .never_partition({y, c});
    run_in_parallel(padded, {strip, planes, group, n});
}

// `across` is dx, or c for the adjoint. The operand has `depth` rows for each row of the band.
inline void schedule_pixel_correlation(PixelCorrelation s, const Var &across, const Expr &depth,
                                       const CorrelationKnobs &knobs, const Target &target) {
    const int lanes = lanes_of(s.result.type(), target);
    const Var lane("lane");
    const Var in_tile("in_tile");
    const Var tile_x("tile_x");
    const RVar bands = s.place[s.place.dimensions() - 1];
    // The packed operand stays in the second-level cache.
    constexpr int kMostPacked = 96 << 10;
    const Expr vectors =
        clamp(kMostPacked / lanes / knobs.band_rows / depth, 1, knobs.tile_width / lanes);
    std::vector<VarOrRVar> order{lane, s.place.x, in_tile, across, x, tile_x, bands};
    if (s.place.dimensions() == 3) {
        order.insert(order.end() - 2, s.place.y);
    } else {
        // Neighbouring vectors read the same lines of a few channels.
        std::swap(order[3], order[4]);
    }
    s.result.update()
        .allow_race_conditions()
        .split(x, x, lane, lanes, TailStrategy::GuardWithIf)
        .split(x, tile_x, x, vectors, TailStrategy::GuardWithIf)
        .split(across, across, in_tile, knobs.across, TailStrategy::GuardWithIf)
        .reorder(order)
        .parallel(bands)
        .never_partition_all()
        .vectorize(lane)
        .unroll(s.place.x)
        .unroll(in_tile);

    s.dot.compute_at(s.result, order[3].var)
        .store_in(MemoryType::Register)
        .bound_extent(x, lanes)
        .bound(y, 0, knobs.band_rows)
        .bound_extent(across, knobs.across);
    const std::vector<Var> axes = s.dot.args();
    for (const Var &outer : std::span(axes).subspan(3)) {
        s.dot.bound_extent(outer, 1);
    }
    for (int i = 0; i < s.dot.num_update_definitions(); ++i) {
        std::vector<VarOrRVar> loops{x, y, across};
        std::ranges::copy(s.dot.rvars(i), std::back_inserter(loops));
        s.dot.update(i).reorder(loops);
    }
    for (Stage sums : definitions_of(s.dot)) {
        sums.never_partition_all().vectorize(x).unroll(y).unroll(across);
    }

    in_whole_vectors(s.operand, {s.result, tile_x}, x, lanes);
    // An odd number of cache lines from row to row spreads a column over all cache sets.
    s.operand.bound_storage(x, knobs.tile_width + lanes).bound_storage(y, knobs.band_rows);
    schedule_padding(s.padded, lanes);
    for (Func &table : s.tables) {
        if (table.has_update_definition()) {
            table.compute_root();
        }
    }
}

} // namespace sylvite::cpu
