// A scan is serial along its line, so vectors and threads run across the lines.
#pragma once

#include "generators/algorithms/morphology_grad.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// A task takes this many lines. Side by side, their f32 samples fill a cache line.
constexpr int kLinesInStrip = 16;

// Shares strips of lines between threads. `across` is left innermost, as the line within a strip.
inline Var parallel_lines(Stage stage, const VarOrRVar &along, const Var &across,
                          TailStrategy tail) {
    const Var strip("strip");
    stage.split(across, strip, across, kLinesInStrip, tail)
        .reorder(across, along, strip)
        .never_partition_all();
    return run_in_parallel(stage, {strip, c, n});
}

inline void schedule_scanned_extremes(ScannedExtremes s) {
    s.winner.compute_root().reorder_storage(s.across, s.along, c, n);
    const Var task = parallel_lines(s.winner, s.along, s.across, TailStrategy::RoundUp);
    s.winner.vectorize(s.across);
    for (Func scan : {s.prefix, s.suffix}) {
        scan.compute_at(s.winner, task)
            .reorder_storage(s.across, s.along, c, n)
            .reorder(s.across, s.along)
            .vectorize(s.across)
            .never_partition_all();
        scan.update().reorder(s.across, s.steps.x).vectorize(s.across).never_partition_all();
    }
}

inline void schedule_scattered_winnings(ScatteredWinnings s, const Target &target) {
    s.total.compute_root().vectorize(x, lanes_of(s.total.type(), target), TailStrategy::RoundUp);
    parallel_strips(s.total, kLinesInStrip);
    parallel_lines(s.total.update(), s.windows.x, s.across, TailStrategy::GuardWithIf);
}

} // namespace sylvite::cpu
