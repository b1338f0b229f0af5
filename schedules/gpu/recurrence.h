// A thread runs the recurrence for each place along the other axes.
#pragma once

#include "generators/algorithms/recurrence.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

inline void schedule_recurrence(Recurrence s, const Var &axis, bool is_interleaved) {
    std::vector<Var> others = is_interleaved ? std::vector{c, x, y, n} : std::vector{x, y, c, n};
    std::erase_if(others, [&](const Var &other) { return other.same_as(axis); });
    for (const int update : {0, 1}) {
        s.result.update(update).reorder((update == 0 ? s.first : s.others).x, others[0], others[1],
                                        others[2]);
        // The first two are the innermost in memory, and either may be short.
        s.result.update(update).fuse(others[0], others[1], others[0]);
        thread_for_each(s.result.update(update), {others[0], others[2]});
    }
}

} // namespace sylvite::gpu
