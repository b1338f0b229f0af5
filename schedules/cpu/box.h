// Box filters run in tiles, so their scratch does not grow with the image.
#pragma once

#include "generators/ops/box.h"
#include "schedules/cpu/row_scan.h"

namespace sylvite::cpu {

struct BoxLoops {
    LoopLevel tile, row;
};

inline BoxLoops tile_box_result(Func result, int height, int lanes) {
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    result.tile(x, y, tile_x, tile_y, x, y, TiledBoxSum::kTileWidth, height,
                TailStrategy::GuardWithIf);
    const Var task = run_in_parallel(result, {tile_x, tile_y, c, n});
    result.never_partition({y}).vectorize(x, lanes, TailStrategy::GuardWithIf);
    return {{result, task}, {result, y}};
}

inline void schedule_box_sum(const DirectBoxSum &s, const BoxLoops &loops, const Target &target) {
    // Four vectors at a time hide the latency of the additions.
    const int lanes = 4 * lanes_of(s.sum.type(), target);
    in_whole_vectors(s.down, loops.row, x, lanes / 2);
    in_whole_vectors(s.sum, loops.row, x, lanes);
}

inline void schedule_box_sum(TiledBoxSum s, const BoxLoops &loops, const Target &target) {
    const int lanes = lanes_of(s.sum.type(), target);
    s.down.compute_at(loops.tile).align_storage(x, lanes);
    for (int i = 0; i < s.down.num_update_definitions(); ++i) {
        Stage stage = s.down.update(i);
        if (i > 0) {
            stage.reorder(x, s.down.rvars(i).front());
        }
        stage.never_partition_all().vectorize(x, lanes, TailStrategy::RoundUp);
        stage.partition(x, Halide::Partition::Auto);
    }
    schedule_row_scan(s.across, loops.row, target);
}

} // namespace sylvite::cpu
