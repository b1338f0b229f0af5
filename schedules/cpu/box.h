// Small boxes of bytes run in tiles, so their scratch does not grow with the image. A tile's sums
// are 64 rows of up to 1400 u32 for RGB, which fit a 512 KiB cache, and a row's scan stays in 32
// KiB.
#pragma once

#include "generators/algorithms/box.h"
#include "schedules/cpu/row_scan.h"

namespace sylvite::cpu {

// The border's tables of rows are made for each `task`.
inline void schedule_border(Extended s, const LoopLevel &task) {
    s.source_column.compute_root();
    s.source_row.compute_at(task);
}

// `result` is a plain function of `sums`, which have tiles of one size. Returns the loop over
// tiles.
inline LoopLevel schedule_box_sums(Func result, const std::vector<TiledBoxSum> &sums,
                                   const Target &target) {
    const int lanes = lanes_of(sums[0].sum.type(), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    in_vectors(result, 2 * lanes)
        .tile(x, y, tile_x, tile_y, x, y, sums[0].tile_width / (2 * lanes), sums[0].tile_height,
              TailStrategy::GuardWithIf)
        .never_partition({y});
    const Var task = run_in_parallel(result, {tile_x, tile_y, c, n});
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
