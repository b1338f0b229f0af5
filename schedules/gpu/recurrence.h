#pragma once

#include "generators/algorithms/recurrence.h"
#include "generators/algorithms/segmented_recurrence.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

// A thread runs the recurrence for each place along the other axes.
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

// A block holds a warp's worth of segments of a few lines in shared memory. Its threads run along x
// to load and store them, and take a segment each in between.
inline void schedule_recurrence(SegmentedRecurrence s, const Expr &channels, bool is_interleaved) {
    constexpr int kLength = SegmentedRecurrence::kLength;
    const int lines = s.from_zero.outputs() * s.result.type().bytes() > 8 ? 2 : 4;
    const int depth =
        is_interleaved
            ? static_cast<int>(std::clamp<int64_t>(literal(channels).value_or(lines), 1, lines))
            : 1;
    const Var turn("turn");
    const Var block_c("block_c");
    const auto in_blocks = [&](Func root, Func tile, int turns) {
        root.split(x, block_x, x, kWarp * turns, kGuard)
            .split(x, turn, x, kWarp, kGuard)
            .split(y, block_y, y, lines / depth, kGuard)
            .split(c, block_c, c, depth, kGuard)
            .reorder(turn, c, x, y, block_x, block_y, block_c, n)
            .fuse(block_c, n, block_z)
            .gpu_threads(c, x, y)
            .gpu_blocks(block_x, block_y, block_z)
            .never_partition_all();
        // The padding puts the segments of a warp on different banks.
        tile.compute_at(root, block_x)
            .store_in(MemoryType::GPUShared)
            .bound(x, 0, kLength)
            .bound_storage(x, kLength + 1)
            .reorder_storage(c, x, s.segment, y, n)
            .reorder(s.segment, c, x, y, n)
            .gpu_threads(c, x, y)
            .never_partition_all();
        const RVar step = tile.rvars()[0];
        tile.update()
            .reorder(step, c, s.segment, y, n)
            .unroll(step)
            .gpu_threads(c, s.segment, y)
            .never_partition_all();
    };
    in_blocks(s.ends.compute_root().reorder_storage(y, x), s.from_zero, 1);
    thread_for_each(s.entering.compute_root().reorder_storage(y, x).reorder(y, x), {y, x, c, n});
    thread_for_each(s.entering.update(), {y, c, n});
    in_blocks(s.result, s.from_entering, kLength);
}

} // namespace sylvite::gpu
