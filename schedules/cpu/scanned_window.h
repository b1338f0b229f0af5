// Scanned windows take whole rows at a time, so that no column is scanned twice.
#pragma once

#include "generators/algorithms/scanned_window.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// `result` is a plain function of `windows`, which are of one size. Returns the loop over tasks.
inline LoopLevel schedule_scanned_windows(Func result, const std::vector<ScannedWindow> &windows,
                                          const Target &target) {
    constexpr auto kGuard = TailStrategy::GuardWithIf;
    const int lanes = lanes_of(windows[0].result.type(), target);
    const Expr &rows = windows[0].block_rows;
    const Var &block = windows[0].block;
    LoopLevel task(result, parallel_strips(result, max(ceil_div(32, rows) * rows, 1)));
    result.split(y, block, y, rows, kGuard)
        .never_partition_all()
        .vectorize(x, lanes, kGuard)
        .partition(x, Halide::Partition::Auto);
    for (ScannedWindow s : windows) {
        s.down.compute_at(result, block).hoist_storage(task).align_storage(x, lanes);
        s.down.update(1).reorder(x, s.rising.x);
        s.down.update(2).reorder(s.falling.x, x, s.falling.y).unroll(s.falling.x);
        for (int i = 0; i < s.down.num_update_definitions(); ++i) {
            s.down.update(i)
                .never_partition_all()
                .vectorize(x, lanes, TailStrategy::RoundUp)
                .partition(x, Halide::Partition::Auto);
        }
        // A pass reads only ahead of what it writes, so its vectors do not race.
        s.runs.compute_at(result, y).hoist_storage(task);
        for (int i = 0; i < s.runs.num_update_definitions(); ++i) {
            s.runs.update(i).allow_race_conditions().vectorize(s.runs.rvars(i).front(), lanes,
                                                               kGuard);
        }
    }
    return task;
}

} // namespace sylvite::cpu
