// With vectors along the channels there is no scratch, and every load of a usual map is aligned.
//
// Registers: 3 rows by 3 offsets take 9 for sums and 4 for operands, and the gradient's 3 rows by 4
// vectors take all of AVX2's 16. Under AVX-512 the same 32 channels are 2 vectors, by 6 rows.
// Caches: as x advances, a tile finds all but one of its columns of the other map in the first
// level, or with hundreds of channels in the second. The rows that a task goes back to, 32 columns
// of 81 offsets and 64 channels, take under 200 KiB of the second.
#pragma once

#include "generators/algorithms/channel_correlation.h"
#include "schedules/cpu/register_tiles.h"

namespace sylvite::cpu {

inline PixelLoops channel_loops(GroupKnobs &chosen, int band_rows, int across,
                                const Target &target) {
    return pixel_loops(
        chosen,
        {.tile_width = 32, .tile_height = 32, .band_rows = band_rows, .register_width = across},
        Dense::c, target);
}

inline void schedule_channel_correlation(ChannelCorrelation s, const PixelLoops &loops) {
    const PixelForm &form = loops.form;
    const Var tile_x("tile_x");
    const RVar in_tile("in_tile");
    const RVar tiles("tiles");
    Stage stores = s.result.update();
    stores.split(x, tile_x, x, loops.width, TailStrategy::GuardWithIf)
        .split(s.place[1], tiles, in_tile, form.across, TailStrategy::GuardWithIf)
        .unroll(s.place[0])
        .unroll(in_tile);
    constexpr int kStrips = 5;
    // The steps of a tile's addresses are worked out once for a whole row of pixels.
    nest_in_tasks(stores, {s.place[0], in_tile, x, tiles, s.place[2], s.place[3], s.place[4]},
                  tile_x, s.place, kStrips);
    const LoopLevel tile(s.result, x);
    sum_tile_in_registers(s.dot, tile, form);
    hold_in_registers(s.total, tile, {form.band_rows, form.across});
    s.total.bound(y, 0, form.band_rows).unroll(y).unroll(dx);
    s.total.update().atomic().vectorize(s.total.rvars(0).front()).unroll(y).unroll(dx);
}

inline void schedule_channel_correlation_grad(TileSums s, const PixelLoops &loops) {
    const Var tile_x("tile_x");
    const RVar in_tile("in_tile");
    const RVar tiles("tiles");
    Stage stores = s.result.update();
    stores.allow_race_conditions()
        .split(x, tile_x, x, loops.width, TailStrategy::GuardWithIf)
        .split(s.place[2], tiles, in_tile, loops.form.across, TailStrategy::GuardWithIf)
        .vectorize(s.place[0])
        .unroll(s.place[1])
        .unroll(in_tile);
    constexpr int kStrips = 4;
    nest_in_tasks(stores, {s.place[0], s.place[1], in_tile, x, tiles, s.place[3]}, tile_x, s.place,
                  kStrips);
    sum_tile_in_registers(s.dot, {s.result, x}, loops.form);
}

} // namespace sylvite::cpu
