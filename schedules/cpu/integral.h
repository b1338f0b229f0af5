// A task is one band of one plane. Each row is scanned in cache and added to the row above it.
#pragma once

#include "generators/algorithms/integral.h"
#include "schedules/cpu/row_scan.h"

namespace sylvite::cpu {

inline void schedule_integral(Integral s, const Target &target) {
    Func sums = s.result.at;
    const int lanes = lanes_of(sums.type(), target);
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
        .vectorize(x, lanes, TailStrategy::GuardWithIf);
    schedule_row_scan(s.row, {sums, s.rows.x}, target);
    s.row.four.hoist_storage({sums, task});
    s.row.sums.hoist_storage({sums, task});
    schedule_row_scan(s.band_start, {sums, task}, target);
    in_whole_vectors(s.earlier_totals, {sums, task}, x, lanes);

    Func totals = s.band_totals.in();
    totals.compute_root().vectorize(x, lanes, TailStrategy::RoundUp);
    const Var band = run_in_parallel(totals, {y, c, n});
    in_whole_vectors(s.band_totals, {totals, band}, x, lanes);
    s.band_totals.update().reorder(x, s.band_totals.rvars().front());
}

} // namespace sylvite::cpu
