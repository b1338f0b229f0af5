// A task is one band of one plane. Each row is scanned in cache and added to the row above it.
#pragma once

#include "generators/algorithms/integral.h"
#include "schedules/cpu/comb_scan.h"
#include "schedules/knobs.h"

namespace sylvite::cpu {

// `tile_height` is the fewest rows in a band, and `vectors` counts the chunks in a step of the
// scan.
inline GroupKnobs usual_integral_knobs() {
    return {.tile_height = 64, .vectors = 4};
}

// Four rows are live: the input, its comb and two rows of the result. That is 8 KB of L1 for 512
// floats and 31 KB for 1920, and longer rows lie in L2.
inline void schedule_integral(Integral s, const GroupKnobs &knobs, const Target &target) {
    Func sums = s.result.at;
    const int lanes = lanes_of(sums.type(), target);
    // A step of a whole cache line needs one prefetch.
    const int wide = std::max(lanes, 64 / sums.type().bytes());
    const RVar planes("planes");
    const RVar task("task");
    // Bands write rows of their own, and read only those.
    sums.update()
        .allow_race_conditions()
        .reorder(x, s.rows.x, s.rows.y, c, n)
        .fuse(s.rows.y, c, planes)
        .fuse(planes, n, task)
        .parallel(task)
        .never_partition({s.rows.x, task})
        .vectorize(x, wide, TailStrategy::GuardWithIf);
    schedule_comb_scan(s.row, {sums, s.rows.x}, knobs.vectors);
    s.row.comb.hoist_storage({sums, task});
    schedule_comb_scan(s.band_start, {sums, task});
    in_whole_vectors(s.band_start.sums, {sums, task}, x, lanes);
    in_whole_vectors(s.earlier_totals, {sums, task}, x, lanes);

    Func totals = s.band_totals.in();
    totals.compute_root().vectorize(x, lanes, TailStrategy::RoundUp);
    const Var band = run_in_parallel(totals, {y, c, n});
    in_whole_vectors(s.band_totals, {totals, band}, x, lanes);
    const RVar group = s.band_totals.rvars().front();
    s.band_totals.update().reorder(x, group);
    in_whole_vectors(s.group_totals, {s.band_totals, group}, x,
                     lanes_of(s.group_totals.type(), target));
    s.group_totals.hoist_storage({totals, band});
    s.group_totals.update().reorder(x, s.group_totals.rvars().front());
}

} // namespace sylvite::cpu
