// A thread adds one band for one place along the axes that collect by themselves. That needs no
// atomics, and so gives the same bits in any run.
#pragma once

#include "generators/algorithms/accumulation.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

constexpr int kMostBands = 1024;

inline void schedule_accumulation(Accumulation s) {
    thread_for_each(s.result, {x, y, c, n});
    thread_for_each(s.partial.compute_root(), {x, y, c, n, s.band});
    std::vector<Var> threads = s.own_axes;
    threads.insert(literal(s.bands) == 1 ? threads.end() : threads.begin(), s.band);
    std::vector<VarOrRVar> order;
    for (int i = 0; i < s.steps.dimensions(); ++i) {
        order.emplace_back(s.steps[i]);
    }
    order.insert(order.end(), threads.begin(), threads.end());
    thread_for_each(s.partial.update().reorder(order).unroll(s.steps[0]), threads);
}

} // namespace sylvite::gpu
