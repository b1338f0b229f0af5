// Eight neighbouring threads are the slices of one tile, so together they read 128 dense bytes of
// each pixel. Their sums stay in registers over all channels, and then meet once in shared memory,
// from which the same threads store neighbouring offsets.
#pragma once

#include "generators/algorithms/sliced_correlation.h"
#include "schedules/gpu/quad_correlation.h"

namespace sylvite::gpu {

// The partial sums of 12 tiles take 41 KiB of shared memory. FlowNet's 21 offsets are three sevens.
inline SlicedTile sliced_tile(const QuadProblem &problem, GroupKnobs &knobs) {
    fill_in(knobs, {.block_height = 12, .thread_rows = 3});
    return {knobs.thread_rows, problem.column_step() == 1 ? 9 : 7, 8};
}

inline void schedule_sliced_correlation(SlicedCorrelation s, const SlicedTile &tile,
                                        const GroupKnobs &knobs) {
    const RDom &place = s.stores.place;
    const RVar thread("thread");
    const RVar in_block("in_block");
    in_any_order(s.stores)
        .split(place.x, place.x, thread, tile.slices, kGuard)
        .split(place.w, place.w, in_block, knobs.block_height, kGuard)
        .reorder(place.x, place.y, thread, in_block, place.w, n, place.z, place[4])
        .unroll(place.x)
        .unroll(place.y)
        .gpu_threads(thread, in_block)
        .gpu_blocks(place.w, n)
        .never_partition_all();
    // With an odd stride between slices, a warp's accesses fall in different banks.
    const int sums = tile.rows * tile.row_length();
    s.partial.compute_at(LoopLevel(s.stores.result, place.w))
        .store_in(MemoryType::GPUShared)
        .bound(in_tile, 0, sums)
        .bound_storage(in_tile, sums + 1)
        .bound_extent(task, knobs.block_height)
        .unroll(in_tile)
        .gpu_threads(slice, task)
        .never_partition_all();
    hold_tile(s.dot, {s.partial, slice}, 3);
    s.dot.update()
        .reorder(in_quad, dx, y, s.channels.x, s.channels.y)
        .unroll(in_quad)
        .unroll(dx)
        .unroll(y)
        .unroll(s.channels.x)
        .never_partition_all();
    hold_tile(s.a_samples, {s.dot, s.channels.y}, 3, c);
    hold_tile(s.b_samples, {s.dot, s.channels.y}, 2, c);
}

} // namespace sylvite::gpu
