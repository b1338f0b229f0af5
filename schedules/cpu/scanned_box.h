// Scanned boxes run as scanned windows do, and so do the filters that take several rounds of them.
#pragma once

#include "generators/algorithms/scanned_box.h"
#include "schedules/cpu/row_scan.h"
#include "schedules/cpu/scanned_window.h"

namespace sylvite::cpu {

// `result` is a plain function of the sums. Its loops `outer` run in parallel.
inline void schedule_scanned_box(const Func &result, ScannedBox s, const Target &target,
                                 const std::vector<Var> &outer = {c, n}) {
    const LoopLevel task = schedule_scanned_windows(result, {s.scan}, target, outer);
    const int lanes = lanes_of(s.column_surplus.type(), target);
    s.column_surplus.compute_at(task).vectorize(x, lanes, TailStrategy::RoundUp);
    s.column_surplus.update()
        .reorder(x, s.column_surplus.rvars().front())
        .vectorize(x, lanes, TailStrategy::RoundUp)
        .never_partition_all();
    if (s.totals) {
        in_whole_vectors(s.line, {result, y}, x, lanes);
        schedule_row_scan(*s.totals, {result, y}, target);
        for (Func row : {s.line, s.totals->four, s.totals->sums}) {
            row.hoist_storage(task);
        }
    }
    s.row_surplus.compute_at(result, y).hoist_storage(task);
    for (int i = 0; i < s.row_surplus.num_update_definitions(); ++i) {
        s.row_surplus.update(i).never_partition_all();
    }
}

// Stores `stage` one plane at a time for `result`, whose loops over planes must be serial. Scratch
// then does not grow with the batch.
inline Func for_each_plane(Func stage, const Image &size, const Func &result) {
    return stage.compute_at(result, c).bound(x, 0, size.width).bound(y, 0, size.height);
}

// Computes a plane of a stage that is a plain function of its neighbourhood. Returns the loop over
// strips, whose 16 rows fit a 512 KiB cache up to about 7000 f32 a row.
inline LoopLevel schedule_plane(Func stage, const Target &target) {
    constexpr int kStripRows = 16;
    stage.vectorize(x, lanes_of(Halide::Float(32), target), TailStrategy::GuardWithIf);
    return {stage, parallel_strips(stage, kStripRows, {})};
}

} // namespace sylvite::cpu
