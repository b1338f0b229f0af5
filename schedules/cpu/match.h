#pragma once

#include "generators/algorithms/disparity.h"
#include "generators/algorithms/match_template.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

constexpr int kTemplateBandRows = 4;

// A band of rows, a few vectors wide, stays in registers for the whole template. Its 4 rows are 2
// vectors wide with 16 registers and 4 with 32, so the sums take half of the registers, and leave
// the rest for samples and weights.
inline void schedule_template_match(TemplateMatch s, const Target &target) {
    const int lanes = lanes_of(Halide::Float(32), target);
    const int width = lanes * vector_registers(target) / 8;
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    s.result.bound(c, 0, 1)
        .tile(x, y, tile_x, tile_y, x, y, 256, 64, TailStrategy::GuardWithIf)
        .never_partition_all()
        .vectorize(x, lanes, TailStrategy::GuardWithIf);
    const LoopLevel tile(s.result, run_in_parallel(s.result, {tile_x, tile_y, c, n}));
    for (Func table : s.tables) {
        table.compute_root();
    }
    in_whole_vectors(s.samples, tile, x, lanes);
    Func finished = s.products.in();
    finished.compute_at(tile)
        .bound(c, 0, s.band_rows)
        .reorder(c, x, y)
        .unroll(c)
        .vectorize(x, width, TailStrategy::RoundUp);
    s.products.compute_at(finished, x).store_in(MemoryType::Register).vectorize(x).unroll(c);
    s.products.update().reorder(x, c, s.taps.x, s.taps.y, s.taps.z).vectorize(x).unroll(c);
}

// A tile is matched a shift at a time, with a few rows of each cost sliding down it.
inline void schedule_stereo_match(StereoMatch s, const Target &target) {
    const int lanes = lanes_of(Halide::UInt(8), target);
    const Var tile_x("tile_x");
    const Var tile_y("tile_y");
    s.result.compute_root()
        .tile(x, y, tile_x, tile_y, x, y, 512, 64, TailStrategy::GuardWithIf)
        .never_partition_all()
        .vectorize(x, lanes, TailStrategy::GuardWithIf);
    in_whole_vectors(s.best, {s.result, run_in_parallel(s.result, {tile_x, tile_y})}, x, lanes);
    s.best.update().reorder(x, y, s.shifts.x);
    for (Func cost : s.costs) {
        in_whole_vectors(cost, {s.best, y}, x, lanes);
        cost.store_at(s.best, s.shifts.x).hoist_storage(s.result, Var("task"));
    }
}

inline void schedule_cross_check(CrossCheck s, const Image &size, const Target &target) {
    const int lanes = lanes_of(Halide::Float(32), target);
    schedule_rows(s.result, size.width, size.height, lanes);
    s.sound.compute_at(s.result, y).never_partition_all();
    for (Func nearest : {s.before, s.after}) {
        nearest.compute_at(s.result, y)
            .vectorize(x, lanes, TailStrategy::GuardWithIf)
            .update()
            .unscheduled();
    }
}

} // namespace sylvite::cpu
