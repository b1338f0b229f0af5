// Tasks share the axes whose elements collect by themselves, and the bands within a task go to
// whatever threads that leaves idle. The additions are scalar, since two lanes might have one
// target.
#pragma once

#include "generators/algorithms/accumulation.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

constexpr int kMostBands = 16;

struct AccumulationLayout {
    std::vector<Var> axes;  // These are the result's, from the innermost in memory.
    std::vector<Var> inner; // These own axes run along the operands' rows, or over a pixel.
    // Targets and amounts take enough arithmetic to be worth computing in vectors first.
    bool is_staged;
};

inline void schedule_accumulation(Accumulation s, const AccumulationLayout &layout,
                                  const Target &target) {
    constexpr auto kGuard = TailStrategy::GuardWithIf;
    const auto is_among = [](const std::vector<Var> &list, const Var &axis) {
        return std::ranges::any_of(list, [&](const Var &one) { return one.same_as(axis); });
    };
    // An own axis along x holds few elements of the result for each step, so a task takes all of
    // it.
    std::vector<Var> within;
    std::vector<Var> tasks;
    for (const Var &axis : layout.axes) {
        const bool is_task =
            is_among(s.own_axes, axis) && !is_among(layout.inner, axis) && !axis.same_as(x);
        (is_task ? tasks : within).push_back(axis);
    }
    std::vector<VarOrRVar> order(within.begin(), within.end());
    order.insert(order.end(), tasks.begin(), tasks.end());
    const int lanes = lanes_of(Halide::Float(32), target);
    s.result.reorder(order).never_partition_all();
    if (within[0].same_as(layout.axes[0])) {
        s.result.vectorize(within[0], lanes, kGuard).partition(within[0], Halide::Partition::Auto);
    }
    const LoopLevel task =
        tasks.empty() ? LoopLevel::root() : LoopLevel(s.result, run_in_parallel(s.result, tasks));

    std::vector<Var> storage = layout.axes;
    storage.push_back(s.band);
    s.partial.compute_at(task).reorder_storage(storage).reorder(
        std::vector<VarOrRVar>(storage.begin(), storage.end()));
    s.partial.vectorize(storage[0], lanes, kGuard).never_partition_all();

    Stage adding = s.partial.update();
    const RVar run("run");
    std::vector<VarOrRVar> loops{s.steps[0]};
    loops.insert(loops.end(), layout.inner.begin(), layout.inner.end());
    loops.emplace_back(s.steps[1]);
    if (layout.is_staged) {
        // A run's deposits take a few KiB, and so stay in the first-level cache.
        constexpr int kRun = 256;
        adding.split(s.steps[1], run, s.steps[1], kRun, kGuard);
        loops.emplace_back(run);
        s.deposits.compute_at(s.partial, run)
            .vectorize(s.deposits.args()[0], lanes, TailStrategy::RoundUp);
    }
    for (int i = 2; i < s.steps.dimensions(); ++i) {
        loops.emplace_back(s.steps[i]);
    }
    for (const Var &axis : layout.axes) {
        if (is_among(s.own_axes, axis) && !is_among(layout.inner, axis)) {
            loops.emplace_back(axis);
        }
    }
    loops.emplace_back(s.band);
    adding.reorder(loops).unroll(s.steps[0]).never_partition_all();
    // Reads at the edge of a tensor then leave the loop along its rows free of clamps.
    if (layout.is_staged) {
        s.deposits.never_partition_all().partition(s.deposits.args()[0], Halide::Partition::Auto);
    } else {
        adding.partition(s.steps[1], Halide::Partition::Auto);
    }
    if (literal(s.bands) != 1) {
        s.partial.parallel(s.band);
        adding.parallel(s.band);
    }
}

} // namespace sylvite::cpu
