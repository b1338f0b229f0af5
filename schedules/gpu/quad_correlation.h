// A thread keeps one tile of correlation's sums in registers from its first product to its store.
// There is no shared memory and no barrier: the threads of a block read the same few rows, which
// the L1 cache serves. Every load of a feature map is one aligned vector.
#pragma once

#include "generators/algorithms/quad_correlation.h"
#include "schedules/gpu/loops.h"
#include "schedules/knobs.h"

namespace sylvite::gpu {

inline bool has_one_row(const QuadProblem &problem) {
    return literal(problem.rows.count) == 1;
}

// Says whether the column offsets are known to be nine, from the start of a quad.
inline bool is_nine_wide(const QuadProblem &problem) {
    return literal(problem.columns.count) == 9 && literal(problem.columns.first % kQuad) == 0;
}

// A tile has about 100 sums, and its thread about 160 registers, so three blocks of 128 threads fit
// in a multiprocessor. With one row of offsets, the rows of a cell would have no load in common.
inline QuadTile quad_tile(const QuadProblem &problem, GroupKnobs &knobs) {
    fill_in(knobs,
            {.block_width = kWarp, .block_height = 4, .thread_rows = has_one_row(problem) ? 1 : 3});
    if (has_one_row(problem)) {
        // A multiple of four disparities ends on a quad's first column, and so starts on a second.
        return {knobs.thread_rows, 24, problem.column_step() == 1 ? 1 : 0};
    }
    return {knobs.thread_rows, is_nine_wide(problem) ? 9 : 8, 0};
}

// A thread also holds a quad of each of its channels, and up to seven of weights for each row, so
// two blocks fit, and larger tiles spill. More channels share each load of a weight, which in an
// interleaved volume is four loads.
inline QuadGradTile quad_grad_tile(const QuadProblem &problem, bool is_interleaved,
                                   GroupKnobs &knobs) {
    const bool is_deep = is_interleaved || problem.column_step() > 1;
    const auto [rows, channels] = has_one_row(problem) ? std::pair(1, 16)
                                  : is_deep ? std::pair(2, 12)
                                            : std::pair(is_nine_wide(problem) ? 3 : 2, 8);
    fill_in(
        knobs,
        {.block_width = kWarp, .block_height = 4, .thread_rows = rows, .register_width = channels});
    return {knobs.thread_rows, (knobs.register_width + kQuad - 1) / kQuad, is_interleaved};
}

// Keeps one thread's part of `func` in registers. Its first `count` axes are unrolled, but for
// `dense`, which is a vector if it is given.
inline void hold_tile(Func func, const LoopLevel &level, size_t count,
                      const std::optional<Var> &dense = {}) {
    func.compute_at(level).store_in(MemoryType::Register);
    std::vector<Var> axes = func.args();
    for (const Var &point : std::span(axes).subspan(count)) {
        func.bound_extent(point, 1);
    }
    axes.resize(count);
    for (const Var &axis : axes) {
        dense &&axis.same_as(*dense) ? func.vectorize(axis) : func.unroll(axis);
    }
    if (dense && !dense->same_as(axes[0])) {
        func.reorder(*dense, axes[0]).reorder_storage(*dense, axes[0]);
    }
}

// Halide cannot prove that the steps of the stores are independent, and would keep their order.
inline Stage in_any_order(TileStores s) {
    for (auto &loop : s.result.function().update(0).schedule().dims()) {
        loop.dim_type = loop.is_rvar() ? ir::DimType::PureRVar : loop.dim_type;
    }
    return s.result.update();
}

// Launches a thread for each tile, and returns the loop over them. A warp runs along cells, or
// if `dense` is not the first axis of a tile, along tasks.
inline LoopLevel schedule_tile_stores(TileStores s, int dense, const GroupKnobs &knobs) {
    Stage stores = in_any_order(s);
    const int axes = s.place.dimensions() - 3;
    std::vector<VarOrRVar> order{s.place[dense]};
    stores.vectorize(s.place[dense]);
    for (int i = 0; i < axes; ++i) {
        if (i != dense) {
            order.emplace_back(s.place[i]);
            stores.unroll(s.place[i]);
        }
    }
    const RVar cells = s.place[axes];
    const RVar tasks = s.place[axes + 1];
    const RVar groups = s.place[axes + 2];
    const RVar thread("thread");
    const RVar images("images");
    if (dense == 0) {
        const RVar in_block("in_block");
        order.insert(order.end(), {thread, in_block, tasks, cells, groups, n});
        stores.split(cells, cells, thread, knobs.block_width, kGuard)
            .split(tasks, tasks, in_block, knobs.block_height, kGuard)
            .reorder(order)
            .fuse(groups, n, images)
            .gpu_threads(thread, in_block)
            .gpu_blocks(tasks, cells, images);
    } else {
        const RVar tiles("tiles");
        order.insert(order.end(), {tasks, cells, groups, n});
        stores.reorder(order)
            .fuse(tasks, cells, tiles)
            .split(tiles, tiles, thread, knobs.block_width * knobs.block_height, kGuard)
            .fuse(groups, n, images)
            .gpu_threads(thread)
            .gpu_blocks(tiles, images);
    }
    stores.never_partition_all();
    return {s.result, thread};
}

inline void schedule_quad_correlation(QuadCorrelation s, const QuadTile &tile,
                                      const GroupKnobs &knobs) {
    hold_tile(s.dot, schedule_tile_stores(s.stores, 0, knobs), 3);
    // Sums that a store reads as one dense vector would be paired up, and moved at every step.
    s.dot.reorder_storage(dx, y, in_quad);
    s.dot.bound(in_quad, 0, kQuad).bound(dx, 0, tile.across).bound(y, 0, tile.rows);
    s.dot.update()
        .reorder(in_quad, dx, y, s.channels.x)
        .unroll(in_quad)
        .unroll(dx)
        .unroll(y)
        .never_partition_all();
    for (Func samples : {s.a_samples, s.b_samples}) {
        hold_tile(samples.bound(in_quad, 0, kQuad), {s.dot, s.channels.x}, 2, in_quad);
    }
}

inline void schedule_quad_correlation_grad(QuadCorrelationGrad s, const QuadGradTile &tile,
                                           const GroupKnobs &knobs) {
    const bool is_interleaved = tile.has_whole_quads;
    hold_tile(s.dot, schedule_tile_stores(s.stores, is_interleaved ? 1 : 0, knobs), 4);
    s.dot.reorder_storage(is_interleaved ? in_quad : c, c_quad, y, is_interleaved ? c : in_quad);
    s.dot.update()
        .reorder(in_quad, c, c_quad, s.taps.x, y, s.taps.y, s.taps.z)
        .unroll(s.taps.x)
        .never_partition_all();
    // Most diagonals of a narrow window are outside it, and unrolling leaves them out.
    if (literal(s.taps.y.extent()).value_or(4) <= 3) {
        s.dot.update().unroll(s.taps.y);
    }
    for (const Var &axis : {in_quad, c, c_quad, y}) {
        s.dot.update().unroll(axis);
    }
    for (Func func : {s.dot, s.samples}) {
        func.bound(in_quad, 0, kQuad).bound(c, 0, kQuad).bound(c_quad, 0, tile.channel_quads);
    }
    s.dot.bound(y, 0, tile.rows);
    s.weights.bound(in_quad, 0, kQuad).bound(y, 0, tile.rows);
    const LoopLevel step(s.dot, s.taps.y);
    hold_tile(s.samples, step, 3, is_interleaved ? c : in_quad);
    // An interleaved volume has an odd number of channels, so its quads are not aligned.
    hold_tile(s.weights, step, 3, is_interleaved ? std::nullopt : std::optional(in_quad));
}

} // namespace sylvite::gpu
