// A task is a band of rows. For each tile of columns it packs the operand that does not move, and
// stores each register tile as soon as it is summed, so that cache misses hide behind the next.
#pragma once

#include "generators/algorithms/correlation_lattice.h"
#include "generators/algorithms/pixel_correlation.h"
#include "schedules/cpu/correlation.h"

namespace sylvite::cpu {

// A task takes a few rows from each of a few planes, so that it reads and writes long runs.
inline void schedule_padding(Func padded, const LoopLevel &level, int lanes) {
    const Var planes("planes");
    const Var strip("strip");
    in_whole_vectors(padded, level, x, lanes);
    padded.tile(c, y, planes, strip, c, y, 16, 8, TailStrategy::GuardWithIf)
        .reorder(x, y, c, strip, planes)
        .never_partition({y, c});
    run_in_parallel(padded, {strip, planes, part, group, n});
}

// The operand has `depth` rows for each row of the band. Each run of images is padded just before
// its bands, so the copy is still in the last-level cache.
inline void schedule_pixel_correlation(PixelCorrelation s, const Expr &depth,
                                       const CorrelationKnobs &knobs, const Target &target) {
    const int lanes = lanes_of(s.dot.type(), target);
    const bool is_forward = s.place.dimensions() == 4;
    const Var &across = is_forward ? dx : c;
    const Var lane("lane");
    const Var tile_x("tile_x");
    const RVar tiles("tiles");
    const RVar in_tile("in_tile");
    const RVar runs("runs");
    const RVar bands("bands");
    // The packed operand stays in the second-level cache.
    constexpr int kMostPacked = 96 << 10;
    const Expr vectors =
        clamp(kMostPacked / lanes / knobs.band_rows / depth, 1, knobs.tile_width / lanes);
    std::vector<VarOrRVar> order{lane, s.place.x, in_tile, tiles, x, tile_x, bands, runs};
    if (is_forward) {
        order.insert(order.end() - 3, s.place.z);
    } else {
        // Neighbouring vectors read the same lines of a few channels.
        std::swap(order[3], order[4]);
    }
    s.result.update()
        .allow_race_conditions()
        .split(x, x, lane, lanes, TailStrategy::GuardWithIf)
        .split(x, tile_x, x, vectors, TailStrategy::GuardWithIf)
        .split(s.place.y, tiles, in_tile, knobs.across, TailStrategy::GuardWithIf)
        .split(s.place[s.place.dimensions() - 1], runs, bands, s.bands_in_a_run,
               TailStrategy::GuardWithIf)
        .reorder(order)
        .parallel(bands)
        .never_partition_all()
        .vectorize(lane)
        .unroll(s.place.x)
        .unroll(in_tile);

    s.dot.compute_at(LoopLevel(s.result, order[3]))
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
    schedule_padding(s.padded, {s.result, runs}, lanes);
    for (Func &table : s.tables) {
        if (table.has_update_definition()) {
            table.compute_root();
        }
    }
}

inline void schedule_lattice(const Lattice &lattice, Func coarse, Func result,
                             const Target &target) {
    const int lanes = lanes_of(lattice.samples.type(), target);
    in_whole_vectors(lattice.samples.at, LoopLevel::root(), x, lanes);
    run_in_parallel(lattice.samples.at, {c, n});
    coarse.compute_root();
    result.vectorize(x, lanes, TailStrategy::GuardWithIf);
    run_in_parallel(result, {c, n});
    run_in_parallel(result.update(), {c, n});
}

} // namespace sylvite::cpu
