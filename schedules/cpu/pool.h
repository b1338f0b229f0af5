// Pooling and its adjoints run in tiles whose intermediate rows stay in the first-level cache.
#pragma once

#include "generators/algorithms/plane_pool.h"
#include "generators/algorithms/pool_grad.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

struct TileSize {
    Expr width, height;
};

inline Var vector_axis(Dense dense) {
    return dense == Dense::c ? c : x;
}

// Tiles a result whose stages are all safe to over-read, and returns the loop over tiles.
inline LoopLevel tile_pooled(Func result, const TileSize &tile, Dense dense, int lanes,
                             int channels = kPoolTileChannels) {
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    const Var tile_c("tile_c");
    const Expr width = dense == Dense::c ? tile.width : ceil_div(tile.width, lanes);
    in_vectors(result, lanes, vector_axis(dense))
        .tile(x, y, tile_x, tile_y, x, y, max(width, 1), max(tile.height, 1),
              TailStrategy::GuardWithIf);
    if (dense != Dense::c) {
        return {result, run_in_parallel(result, {tile_x, tile_y, c, n})};
    }
    result.split(c, tile_c, c, channels / lanes, TailStrategy::GuardWithIf)
        .reorder(Var("lane"), c, x, y, tile_c, tile_x, tile_y, n);
    return {result, run_in_parallel(result, {tile_c, tile_x, tile_y, n})};
}

// When the number of taps is known only at run time, each tap is a pass along a row, whose
// addresses are then worked out once.
inline void in_passes(Func func, const LoopLevel &level, const Var &axis, int lanes) {
    in_whole_vectors(func, level, axis, lanes);
    if (func.has_update_definition() && axis.same_as(x)) {
        func.update().reorder(x, func.rvars().front());
    } else if (func.has_update_definition()) {
        func.update().reorder(c, x, func.rvars().front());
    }
}

// Gives strides of 1 and 2 their dense loads.
inline void specialize_strides(const Func &func, const Window &columns, const Expr &also) {
    Stage stage = definitions_of(func).back();
    for (const int stride : literal(columns.stride) ? std::vector<int>() : std::vector{1, 2}) {
        stage.specialize(columns.stride == stride && also);
    }
}

// The image is dense along `read`, and the result along `written`.
inline void schedule_pool(Pool s, const TileSize &tile, Dense read, Dense written,
                          const Target &target) {
    const int lanes = lanes_of(s.across.type(), target);
    const LoopLevel level = tile_pooled(s.result, tile, written, lanes);
    const Var axis = vector_axis(written);
    // A small window over deep pixels is read directly, so that loads and stores miss together.
    if (read != Dense::c || literal(s.rows.taps).value_or(INT_MAX) > 3) {
        in_passes(s.down, level, vector_axis(read), lanes);
        definitions_of(s.down).back().partition(y, Halide::Partition::Auto);
        Func(s.result).never_partition({y});
    }
    if (s.across.has_update_definition()) {
        in_passes(s.across, level, axis, lanes);
        if (written != Dense::c) {
            specialize_strides(s.across, s.columns, ir::const_true());
        }
    } else if (read != Dense::c) {
        // Under the mask of the last store, a strided load would become a gather.
        s.across.compute_at(s.result, axis).bound_extent(axis, lanes).vectorize(axis);
    }
    for (Func &count : s.tap_counts) {
        count.compute_root();
    }
}

inline void schedule_plane_pool(PlanePool s, const Image &planes, const Target &target) {
    const int lanes = lanes_of(planes.type(), target);
    const Var task = schedule_rows(s.result, planes.width, planes.height, lanes);
    in_whole_vectors(s.down, {s.result, y}, x, lanes);
    s.down.hoist_storage({s.result, task});
    for (Func &table : s.tables) {
        table.compute_root();
    }
}

inline void schedule_pool_grad(PoolGrad s, const TileSize &tile, Dense dense,
                               const Target &target) {
    const int lanes = lanes_of(s.across.type(), target);
    const bool planar = dense != Dense::c;
    const LoopLevel level = tile_pooled(s.result, tile, dense, lanes, 64);
    s.result.never_partition({y});
    for (const Func &stage : {s.source, s.row_winner, s.winner, s.down, s.across}) {
        // Deep pixels are read and written by the stages that use them, so that misses overlap
        // work.
        const bool is_at_an_end =
            stage.function().same_as(s.across.function()) ||
            (s.winner.defined() && stage.function().same_as(s.source.function()));
        if (stage.defined() && (planar || !is_at_an_end || !literal(s.columns.taps))) {
            in_passes(stage, level, vector_axis(dense), lanes);
        }
    }
    if (planar) {
        specialize_strides(s.across, s.columns, gathers_densely(s.columns));
        if (s.row_winner.defined()) {
            specialize_strides(s.row_winner, s.columns, ir::const_true());
        }
    }
    for (Func &count : s.tap_counts) {
        count.compute_root();
    }
}

} // namespace sylvite::cpu
