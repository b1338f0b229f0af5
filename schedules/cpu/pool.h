// Pooling and its adjoints, in tiles whose intermediate rows stay in the first-level cache.
#pragma once

#include "generators/ops/pool_grad.h"
#include "runtime/ops/pool/tiles.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

struct TileSize {
    Expr width, height;
};

inline Var vector_axis(Dense dense) {
    return dense == Dense::c ? c : x;
}

// The loops of a result whose stages can all be read past its end. Returns the loop over tiles.
inline LoopLevel tile_pooled(Func result, const TileSize &tile, Dense dense, int lanes,
                             int channels = kPoolTileChannels) {
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    const Var tile_c("tile_c");
    result.tile(x, y, tile_x, tile_y, x, y, max(tile.width, 1), max(tile.height, 1),
                TailStrategy::GuardWithIf);
    Var task;
    if (dense == Dense::c) {
        result.split(c, tile_c, c, channels, TailStrategy::GuardWithIf)
            .reorder(c, x, y, tile_c, tile_x, tile_y, n);
        task = run_in_parallel(result, {tile_c, tile_x, tile_y, n});
    } else {
        task = run_in_parallel(result, {tile_x, tile_y, c, n});
    }
    result.never_partition({y}).vectorize(vector_axis(dense), lanes, TailStrategy::GuardWithIf);
    return {result, task};
}

// Gives strides of 1 and 2 their dense loads.
inline void specialize_strides(const Func &func, const Window &columns, const Expr &also) {
    Stage stage = definitions_of(func).back();
    for (const int stride : {1, 2}) {
        stage.specialize(columns.stride == stride && also);
    }
}

inline void schedule_pool_stages(Pool s, const LoopLevel &level, Dense dense, int lanes) {
    // A small window over deep pixels is read directly, so that loads and stores miss together.
    if (dense != Dense::c || s.down.has_update_definition() || s.across.has_update_definition()) {
        in_whole_vectors(s.down, level, vector_axis(dense), lanes);
    }
    if (s.across.has_update_definition()) {
        in_whole_vectors(s.across, level, vector_axis(dense), lanes);
        if (dense != Dense::c && !literal(s.columns.stride)) {
            specialize_strides(s.across, s.columns, Halide::Internal::const_true());
        }
    }
    for (Func &count : s.tap_counts) {
        count.compute_root();
    }
}

inline void schedule_pool(const Pool &s, const TileSize &tile, Dense dense, const Target &target) {
    const int lanes = lanes_of(s.result.type(), target);
    schedule_pool_stages(s, tile_pooled(s.result, tile, dense, lanes), dense, lanes);
}

inline void schedule_pool_grad(PoolGrad s, const TileSize &tile, Dense dense,
                               const Target &target) {
    const int lanes = lanes_of(s.result.type(), target);
    const bool planar = dense != Dense::c;
    const LoopLevel level = tile_pooled(s.result, tile, dense, lanes, 64);
    for (const Func &stage : {s.source, s.row_winner, s.winner, s.down, s.across}) {
        if (stage.defined()) {
            in_whole_vectors(stage, level, vector_axis(dense), lanes);
        }
    }
    if (planar) {
        specialize_strides(s.across, s.columns, gathers_densely(s.columns));
        if (s.row_winner.defined()) {
            specialize_strides(s.row_winner, s.columns, Halide::Internal::const_true());
        }
    }
    for (Func &count : s.tap_counts) {
        count.compute_root();
    }
}

} // namespace sylvite::cpu
