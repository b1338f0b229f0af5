// Pooling runs in tiles whose intermediate rows stay in the first-level cache. The tile sizes and
// their budgets are in runtime/catalogue/pool_parameters.cpp.
#pragma once

#include "generators/algorithms/plane_pool.h"
#include "generators/algorithms/row_pool.h"
#include "schedules/cpu/pool_tiles.h"

namespace sylvite::cpu {

// A small window over deep pixels is read directly, so that its loads and stores miss together.
// Two `rows` of 3 x 3 windows have 12 taps, whose addresses just fit the 15 general registers.
inline void schedule_small_windows(PoolPasses s, const TileSize &tile, int rows,
                                   bool partitions_borders, const Target &target) {
    const auto in_tiles = [&](Stage stage, int together, bool is_partitioned) {
        tile_blocks(stage, tile, kPoolTileChannels, together, s.down.type(), target);
        if (is_partitioned) {
            stage.partition(x, Partition::Auto).partition(y, Partition::Auto);
        }
    };
    if (rows > 1) {
        in_tiles(s.result.specialize(s.result.output_buffer().height() >= rows), rows,
                 partitions_borders);
    }
    in_tiles(s.result, 1, partitions_borders && rows == 1);
    compute_tables(s.tables);
}

// Each pass holds one block of totals, which is at most four registers. Under AVX-512 a block of
// f32 is one, so the pass down takes four blocks if the channels allow, and spreads its loop's
// cost.
inline void schedule_large_windows(PoolPasses s, const TileSize &tile, const Expr &channels,
                                   const Target &target) {
    const Type type = s.down.type();
    const int lanes = std::min(lanes_of(type, target), block_channels(type));
    const Var task = tile_blocks(s.result, tile, kPoolTileChannels, 1, type, target);
    s.result.partition(x, Partition::Auto);
    if (const int step = 4 * lanes; type == Halide::Float(32) && lanes == block_channels(type)) {
        in_steps(s.down.specialize(channels % step == 0).reorder(c, x, y), c, step, lanes,
                 TailStrategy::ShiftInwards);
    }
    store_blocks(s.down, {s.result, task}, type, target);
    in_registers(s.down_taps, {s.down, c}, c, lanes);
    in_registers(s.across_taps, {s.result, c}, c, lanes);
    compute_tables(s.tables);
}

// Says whether the taps along a row are better read once for every element, into scratch.
inline bool stores_every_window(const RowPool &s) {
    const int64_t stride = literal(s.columns.stride).value_or(0);
    const bool has_dense_taps =
        s.picked.has_update_definition() || stride == 1 || (stride == 2 && literal(s.pixel) == 1);
    return s.across_taps.has_update_definition() || !has_dense_taps;
}

// Picks each vector of the result before it is stored. Under the mask of the last store, a strided
// load would become a gather.
inline void pick_vectors(RowPool &s, const LoopLevel &level, int lanes) {
    // A stage that rounds up to whole vectors must find every entry filled in.
    s.starts.compute_root().bound(x, 0, s.start_count());
    s.picked.compute_at(level).bound_extent(x, lanes).vectorize(x);
    if (!literal(s.columns.stride)) {
        s.picked.specialize(s.columns.stride == 1);
        if (s.gathered.defined()) {
            s.picked.specialize(has_long_stride(s.columns));
        }
        Stage single = literal(s.pixel) ? Stage(s.picked) : s.picked.specialize(s.pixel == 1);
        single.specialize(s.columns.stride == 2);
    }
}

// A loop over taps holds `vectors` totals in registers going down, and `unrolled_rows` going
// across. Four and two are enough to hide an addition's latency, because one step's loop overlaps
// the next one's.
inline void schedule_pool_rows(RowPool s, const TileSize &tile, const GroupKnobs &knobs,
                               Type loaded, const Target &target) {
    const int lanes = lanes_of(s.down.type(), target);
    const bool has_masks = has_masked_loads(loaded, target);
    const bool loops_down = s.down_taps.has_update_definition();
    const auto [task, band] =
        tile_bands(s.result, tile, lanes, knobs.band_rows, has_masks && !loops_down);
    compute_tables(s.tables);
    s.down.compute_at(band).hoist_storage(task);
    if (loops_down) {
        in_steps(s.down.align_storage(x, lanes), x, knobs.vectors * lanes, lanes,
                 TailStrategy::RoundUp)
            .partition(x, has_masks ? Partition::Never : Partition::Auto);
        in_registers(s.down_taps, {s.down, x}, x, lanes);
    } else {
        read_rows(s.down, s.result, knobs.unrolled_rows, loaded, target);
    }
    if (stores_every_window(s)) {
        s.every_window.compute_at(band).hoist_storage(task).align_storage(x, lanes);
        in_row_groups(s.every_window, lanes, knobs.unrolled_rows, Partition::Never);
        in_registers(s.across_taps, {s.every_window, x}, x, lanes);
    }
    if (s.gathered.defined()) {
        in_whole_vectors(s.gathered, band, x, lanes);
        s.gathered.hoist_storage(task);
    }
    if (s.picked.has_update_definition()) {
        s.picked.compute_at(band).hoist_storage(task).update().allow_race_conditions().vectorize(
            s.copies.x);
    } else {
        pick_vectors(s, {s.result, x}, lanes);
    }
}

// Rows of a few vectors would cost more to set up than to pool. So a task has `planes` small
// planes, and the innermost loops run through them with the same masks and offsets. A loop over
// taps holds a register for each of `together` planes, and so reads past the last plane.
inline void schedule_pool_planes(RowPool s, const Expr &planes, int together,
                                 const Target &target) {
    const int lanes = lanes_of(s.down.type(), target);
    const Var lane("lane");
    const Var plane("plane");
    const Var group("group");
    const auto in_groups = [&](Stage stage, TailStrategy tail) {
        stage.split(x, x, lane, lanes, tail)
            .vectorize(lane)
            .split(c, group, c, max(planes, 1), TailStrategy::GuardWithIf)
            .reorder(lane, c, x, y, group)
            .never_partition_all();
        return run_in_parallel(stage, {group, n});
    };
    in_groups(s.result.specialize(s.result.output_buffer().width() >= lanes),
              TailStrategy::ShiftInwards);
    const LoopLevel task(s.result, in_groups(s.result, TailStrategy::GuardWithIf));
    compute_tables(s.tables);
    const auto store = [&](Func stage, const Func &taps) {
        stage.compute_at(task)
            .align_storage(x, lanes)
            .reorder_storage(x, c, y, n)
            .split(x, x, lane, lanes, TailStrategy::RoundUp)
            .split(c, c, plane, taps.has_update_definition() ? together : 1, TailStrategy::RoundUp)
            .reorder(lane, plane, c, x, y)
            .vectorize(lane)
            .unroll(plane)
            .never_partition_all();
        in_registers(taps, {stage, c}, x, lanes, c);
    };
    store(s.down, s.down_taps);
    if (stores_every_window(s)) {
        store(s.every_window, s.across_taps);
    }
    pick_vectors(s, {s.result, c}, lanes);
}

// A plane has at most 8192 samples, so each of its stages is at most 32 KiB.
inline void schedule_plane_pool(PlanePool s, const Image &planes, const Target &target) {
    const int lanes = lanes_of(planes.type(), target);
    const Var task = schedule_rows(s.result, planes.width, planes.height, lanes);
    for (Func &stage : s.stages) {
        in_whole_vectors(stage, {s.result, y}, x, lanes);
        stage.hoist_storage({s.result, task});
    }
    compute_tables(s.tables);
}

} // namespace sylvite::cpu
