// The GPU schedules share these helpers. One schedule serves CUDA and OpenCL.
#pragma once

#include "generators/algorithms/border.h"
#include "schedules/stages/calls.h"

#include <span>

namespace sylvite::gpu {

using namespace algorithm; // NOLINT(google-build-using-namespace): schedules name its Vars.
using Halide::LoopLevel;
using Halide::MemoryType;
using Halide::RVar;
using Halide::Stage;
using Halide::VarOrRVar;
using stages::definitions_of;

constexpr auto kGuard = Halide::TailStrategy::GuardWithIf;
constexpr int kWarp = 32;

// NOLINTBEGIN(bugprone-throwing-static-initialization): a generator cannot go on without them.
inline const Var block_x("block_x"), block_y("block_y"), block_z("block_z");
inline const Var lane("lane"), warp("warp");
// NOLINTEND(bugprone-throwing-static-initialization)

// Returns what to schedule in place of `func`, so that a sum stays in a register until it is whole.
inline Func finished(Func func) {
    if (!func.has_update_definition()) {
        return func;
    }
    for (Stage definition : definitions_of(func)) {
        definition.never_partition_all();
    }
    return func.in();
}

// Launches a thread for each index of `axes`, of which the first runs along a warp.
inline void thread_for_each(Stage stage, std::vector<Var> axes) {
    if (axes.empty()) {
        stage.gpu_single_thread();
        return;
    }
    stage.split(axes[0], block_x, lane, 4 * kWarp, kGuard).gpu_threads(lane).gpu_blocks(block_x);
    if (axes.size() > 1) {
        for (const Var &outer : std::span(axes).subspan(2)) {
            stage.fuse(axes[1], outer, axes[1]);
        }
        stage.gpu_blocks(axes[1]);
    }
    stage.never_partition_all();
}

// Says whether `table` follows from arguments and sizes alone. Every tensor and image has more than
// two axes.
inline bool suits_host(const Func &table) {
    return std::ranges::all_of(ir::find_transitive_calls(table.function()),
                               [](const auto &entry) { return entry.second.dimensions() <= 2; });
}

// The host has f64, and a launch uploads the tables that it reads.
inline void schedule_table(const Func &table) {
    if (suits_host(table)) {
        Func(table).compute_root();
        return;
    }
    thread_for_each(finished(table).compute_root(), table.args());
}

// Shares x and `other` between a block's threads, which are a warp wide and `warps` high.
inline void share_between_warps(Stage stage, const Var &other, int warps) {
    const Var more_x("more_x");
    const Var more("more");
    stage.split(x, more_x, lane, kWarp, kGuard)
        .split(other, more, warp, warps, kGuard)
        .reorder(more_x, more, lane, warp)
        .gpu_threads(lane, warp)
        .never_partition_all();
}

// Puts `func` in a block's shared memory, beside stages whose elements are up to `widest` bytes.
// Halide lets stages reuse one allocation, counts it in the widest elements and rounds that count
// down, so a narrower stage must fill whole ones or its last bytes would lie outside.
inline void share_beside(Func func, int widest) {
    func.store_in(MemoryType::GPUShared);
    if (const int own = std::ranges::min(func.types(), {}, &Type::bytes).bytes(); own < widest) {
        func.align_storage(x, widest / own);
    }
}

} // namespace sylvite::gpu
