// Both schedules of a scatter give the same bits in any run.
#pragma once

#include "generators/algorithms/atomic_accumulation.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

constexpr int kMostBands = 1024;

// Launches a thread for each element of an image, however short its rows are.
inline void thread_for_each_element(Stage stage, const std::vector<Var> &outer = {}) {
    std::vector axes{x, c, n};
    axes.insert(axes.end(), outer.begin(), outer.end());
    thread_for_each(stage.fuse(x, y, x), axes);
}

// A thread adds one band for one place along the axes that collect by themselves, and needs no
// atomics. If `dense` is one of those axes, a warp runs along it.
inline void schedule_accumulation(Accumulation s, const std::optional<Var> &dense) {
    thread_for_each(s.result, {x, y, c, n});
    thread_for_each(s.partial.compute_root(), {x, y, c, n, s.band});
    std::vector<Var> threads = s.own_axes;
    threads.insert(literal(s.bands) == 1 ? threads.end() : threads.begin(), s.band);
    if (dense) {
        std::ranges::stable_partition(threads,
                                      [&](const Var &axis) { return axis.same_as(*dense); });
    }
    std::vector<VarOrRVar> order;
    for (int i = 0; i < s.steps.dimensions(); ++i) {
        order.emplace_back(s.steps[i]);
    }
    order.insert(order.end(), threads.begin(), threads.end());
    thread_for_each(s.partial.update().reorder(order).unroll(s.steps[0]), threads);
}

// Orders the loops of `stage` as `inner`, the own axes and `blocks`, of which the last two make
// the grid. The own axes come first, so that the channels of a pixel are read at about one time.
inline void launch_blocks(Stage stage, std::vector<VarOrRVar> inner,
                          const std::vector<Var> &own_axes, const RVar &blocks) {
    inner.insert(inner.end(), own_axes.begin(), own_axes.end());
    inner.emplace_back(blocks);
    stage.reorder(inner).gpu_blocks(blocks).never_partition_all();
    for (size_t i = 2; i < own_axes.size(); ++i) {
        stage.fuse(own_axes[1], own_axes[i], own_axes[1]);
    }
    for (const Var &axis : own_axes | std::views::take(2)) {
        stage.gpu_blocks(axis);
    }
}

// A block sums its steps in shared memory, and adds what it has to the result.
inline void schedule_local_sums(AtomicAccumulation s, const std::array<Expr, 4> &extents) {
    const std::array axes{x, y, c, n};
    for (size_t i = 0; i < axes.size(); ++i) {
        if (std::ranges::any_of(s.target_axes,
                                [&](const Var &axis) { return axis.same_as(axes.at(i)); })) {
            s.local.bound(axes.at(i), 0, extents.at(i));
            s.result.bound(axes.at(i), 0, extents.at(i));
        }
    }
    const Var turn("turn");
    const auto share_targets = [&](Stage stage) {
        const Var &joint = s.target_axes[0];
        if (s.target_axes.size() > 1) {
            stage.reorder({s.target_axes.begin(), s.target_axes.end()});
        }
        for (const Var &axis : std::span(s.target_axes).subspan(1)) {
            stage.fuse(joint, axis, joint);
        }
        return stage.split(joint, turn, lane, AtomicAccumulation::kLanes, kGuard)
            .reorder(turn, lane)
            .gpu_threads(lane)
            .never_partition_all();
    };
    launch_blocks(share_targets(s.result.update().atomic()), {turn, lane}, s.own_axes, s.blocks.x);
    thread_for_each_element(s.result);
    s.local.store_in(MemoryType::GPUShared)
        .compute_at(s.own_axes.empty() ? LoopLevel(s.result, s.blocks.x)
                                       : LoopLevel(s.result, s.own_axes[0]));
    share_targets(s.local);
    s.local.update()
        .atomic()
        .reorder(s.steps.x, s.steps.z, s.steps.y)
        .unroll(s.steps.x)
        .gpu_threads(s.steps.y)
        .never_partition_all();
}

// `extents` are the result's.
inline void schedule_accumulation(AtomicAccumulation s, const std::array<Expr, 4> &extents) {
    if (s.local.defined()) {
        schedule_local_sums(s, extents);
        return;
    }
    for (const Func &top : s.tops) {
        thread_for_each(finished(top).compute_root(), top.args());
    }
    thread_for_each_element(s.copies.compute_root(), {s.copy});
    Stage adding = s.copies.update().atomic();
    launch_blocks(adding, {s.steps.x, s.steps.z, s.steps.y}, s.own_axes, s.steps.w);
    adding.unroll(s.steps.x).gpu_threads(s.steps.y);
    thread_for_each_element(s.result);
}

} // namespace sylvite::gpu
