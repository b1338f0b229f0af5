// This schedule is for kernels that do little more than copy rows.
//
// One core has too few misses in flight to fill the memory bus while it follows one run of reads
// and one of writes. So the rows are cut into a few parts that lie far apart, called streams, and a
// task takes a step in each of them in turn.
#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// `stage` is an output or one of its specialisations, and a step is `lanes` elements.
inline void schedule_rows_in_streams(Stage stage, const Image &size, int streams, int lanes) {
    const Var strip("strip");
    const Var stream("stream");
    const Var task("task");
    const Var once("once");
    const Var lane("lane");
    const Expr rows = rows_per_task(size.width * streams, size.height);
    const Expr strips = ceil_div(size.height, rows) * size.channels * size.batch;
    stage.split(x, x, lane, lanes, TailStrategy::GuardWithIf)
        .split(y, strip, y, rows, TailStrategy::GuardWithIf)
        .fuse(strip, c, strip)
        .fuse(strip, n, strip)
        .split(strip, stream, task, max(ceil_div(strips, streams), 1), TailStrategy::GuardWithIf)
        // This gives the loop over the streams the constant extent that unrolling needs.
        .split(stream, once, stream, streams, TailStrategy::GuardWithIf)
        .reorder(lane, stream, x, y, task, once)
        .vectorize(lane)
        .unroll(stream)
        .parallel(task)
        .never_partition({stream, y, task, once});
}

} // namespace sylvite::cpu
