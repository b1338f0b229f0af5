// Each stage is a launch with a thread for each element, and levels of the pyramid take turns.
#pragma once

#include "generators/algorithms/correlation_lookup.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

// `within` are a thread's own loops, and `outside` is the host's.
inline void launch(Stage stage, std::vector<VarOrRVar> within, const std::vector<Var> &axes,
                   const std::optional<VarOrRVar> &outside = {}) {
    within.insert(within.end(), axes.begin(), axes.end());
    if (outside) {
        within.push_back(*outside);
    }
    thread_for_each(stage.reorder(within), axes);
}

inline void schedule_lookup(Lookup s) {
    launch(s.result, {}, {x, y, c, n});
    launch(s.dots.compute_root(), {}, {x, dx, dy, y, n}, octave);
    launch(s.b.levels.compute_at(s.dots, octave), {}, {x, y, c, n}, octave);
}

inline void schedule_lookup_grad(LookupGrad s, bool for_b) {
    launch(s.result, {}, {x, y, c, n});
    launch(s.total.compute_root(), {}, {x, y, c, n});
    launch(s.total.update(), {}, {x, y, c, n}, s.octaves.x);
    const LoopLevel level(s.total, s.octaves.x);
    launch(s.weights.compute_at(level), {}, {x, y, dx, dy, n}, octave);
    if (!for_b) {
        launch(s.other.levels.compute_at(level), {}, {x, y, c, n}, octave);
        return;
    }
    // A thread has one channel of one row, so a warp agrees on which windows cover it.
    s.share.compute_at(level).reorder_storage(c, x, y, octave, n);
    launch(s.share, {}, {c, x, y, n}, octave);
    launch(s.share.update(), {s.taps.x, s.taps.y, s.taps.z}, {c, y, n}, octave);
}

} // namespace sylvite::gpu
