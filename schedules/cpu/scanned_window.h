// Scanned windows take whole rows at a time, so that no column is scanned twice.
#pragma once

#include "generators/algorithms/scanned_window.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// `result` is a plain function of `windows`, which are of one size. Its loops `outer` run in
// parallel with its strips. Returns the loop over tasks.
//
// Each loop has one or two vectors live. A block of a window's rows lies in the second-level cache
// or beyond, and the passes along one row stay in 32 KiB up to 4096 f32.
inline LoopLevel schedule_scanned_windows(Func result, const std::vector<ScannedWindow> &windows,
                                          const Target &target,
                                          const std::vector<Var> &outer = {c, n}) {
    constexpr auto kGuard = TailStrategy::GuardWithIf;
    const Expr &rows = windows[0].block_rows;
    const Var &block = windows[0].block;
    LoopLevel task(result, parallel_strips(result, max(ceil_div(32, rows) * rows, 1), outer));
    // Wider sums are narrowed a few vectors at a time.
    const Type type = windows[0].result.type();
    const int narrowing = std::min(type.bytes() / result.types()[0].bytes(), 4);
    result.split(y, block, y, rows, kGuard)
        .never_partition_all()
        .vectorize(x, lanes_of(type, target) * std::max(narrowing, 1), kGuard)
        .partition(x, Halide::Partition::Auto);
    for (ScannedWindow s : windows) {
        const int lanes = lanes_of(s.down.type(), target);
        s.down.compute_at(result, block).hoist_storage(task).align_storage(x, lanes);
        s.down.update(1).reorder(x, s.rising.x);
        s.down.update(2).reorder(s.falling.x, x, s.falling.y).unroll(s.falling.x);
        for (int i = 0; i < s.down.num_update_definitions(); ++i) {
            s.down.update(i)
                .never_partition_all()
                .vectorize(x, lanes, TailStrategy::RoundUp)
                .partition(x, Halide::Partition::Auto);
        }
        if (!s.runs.defined()) {
            continue;
        }
        // A pass reads only ahead of what it writes, so its vectors do not race.
        s.runs.compute_at(result, y).hoist_storage(task);
        for (int i = 0; i < s.runs.num_update_definitions(); ++i) {
            s.runs.update(i).allow_race_conditions().vectorize(
                s.runs.rvars(i).front(), lanes_of(s.runs.type(), target), kGuard);
        }
    }
    return task;
}

} // namespace sylvite::cpu
