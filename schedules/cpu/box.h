// Box filters of integers run in tiles, so their scratch does not grow with the image.
#pragma once

#include "generators/algorithms/box.h"
#include "schedules/cpu/row_scan.h"

namespace sylvite::cpu {

// The border's tables of rows are made for each `task`.
inline void schedule_border(Extended s, const LoopLevel &task) {
    s.source_column.compute_root();
    s.source_row.compute_at(task);
}

// Each of these two returns the loop over tiles.
inline LoopLevel schedule_direct_box_sum(Func result, DirectBoxSum s, const Target &target) {
    const int lanes = 2 * lanes_of(s.sum.type(), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    result.tile(x, y, tile_x, tile_y, x, y, 4096, 32, TailStrategy::GuardWithIf)
        .never_partition({y});
    const Var task = run_in_parallel(result, {tile_x, tile_y, c, n});
    result.vectorize(x, lanes, TailStrategy::GuardWithIf);
    in_whole_vectors(s.down, {result, y}, x, lanes / 2);
    if (s.down.has_update_definition()) {
        s.down.update().reorder(x, s.down.rvars().front());
    }
    in_whole_vectors(s.sum.in(), {result, y}, x, 2 * lanes);
    return {result, task};
}

// `result` is a plain function of `sums`, which have tiles of one size.
inline LoopLevel schedule_box_sums(Func result, const std::vector<TiledBoxSum> &sums,
                                   const Target &target) {
    const int lanes = lanes_of(sums[0].sum.type(), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    result.tile(x, y, tile_x, tile_y, x, y, sums[0].tile_width, sums[0].tile_height,
                TailStrategy::GuardWithIf);
    const Var task = run_in_parallel(result, {tile_x, tile_y, c, n});
    result.never_partition({y}).vectorize(x, 2 * lanes, TailStrategy::GuardWithIf);
    for (TiledBoxSum s : sums) {
        s.down.compute_at(result, task).align_storage(x, lanes);
        for (int i = 0; i < s.down.num_update_definitions(); ++i) {
            Stage stage = s.down.update(i);
            if (i > 0) {
                stage.reorder(x, s.down.rvars(i).front());
            }
            stage.never_partition_all().vectorize(x, lanes, TailStrategy::RoundUp);
            stage.partition(x, Halide::Partition::Auto);
        }
        schedule_row_scan(s.across, {result, y}, target);
    }
    return {result, task};
}

} // namespace sylvite::cpu
