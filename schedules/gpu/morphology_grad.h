// Each line has a thread, which scans it or adds up its gradients, so nothing need be atomic.
#pragma once

#include "generators/algorithms/morphology_grad.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

// Neighbouring threads' elements lie side by side.
inline void schedule_by_lines(Func func, const Var &along, const Var &across) {
    func.compute_root().reorder_storage(across, along, c, n).reorder(across, along);
    thread_for_each(func, {across, along, c, n});
    if (func.has_update_definition()) {
        thread_for_each(func.update(), {across, c, n});
    }
}

inline void schedule_scanned_extremes(const ScannedExtremes &s) {
    for (const Func &stage : {s.prefix, s.suffix, s.winner}) {
        schedule_by_lines(stage, s.along, s.across);
    }
}

inline void schedule_scattered_winnings(const ScatteredWinnings &s) {
    schedule_by_lines(s.total, s.along, s.across);
}

} // namespace sylvite::gpu
