// A task finds the peaks of one band and fills it, all in cache. One thread for each image then
// follows the chains that cross bands, which are few, and the bits are spread into bytes in
// parallel.
#pragma once

#include "generators/algorithms/canny.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_canny_peaks(CannyPeaks s, const LoopLevel &band, const Target &target) {
    // With its margins a tile is 512 columns by 18 rows, so its gradients take 36 KiB.
    constexpr int kPaddedTile = 512;
    const int lanes = lanes_of(Halide::Int(16), target);
    const Var tile("tile");
    s.words.compute_at(band).vectorize(x, lanes, TailStrategy::RoundUp).never_partition_all();

    Func groups = s.group.in();
    in_vectors(groups.compute_at(band), lanes)
        .split(x, tile, x, kPaddedTile / lanes - 1, TailStrategy::GuardWithIf)
        .never_partition_all();
    for (Stage definition : definitions_of(s.group.compute_at(groups, x))) {
        definition.vectorize(x);
    }

    const LoopLevel each_tile(groups, tile);
    for (Func stage : {s.bordered, s.down, s.column_mask, s.gradient}) {
        in_whole_vectors(stage, each_tile, x, lanes);
        stage.hoist_storage(band);
    }
    if (s.steepest.has_update_definition()) {
        for (Stage definition : definitions_of(s.steepest.compute_at(s.gradient, x))) {
            definition.vectorize(x);
        }
    }
}

inline void schedule_flood_fill(FloodFill s, const Target &target) {
    s.state.bound(s.field, 0, FloodFill::kFields)
        .vectorize(x, lanes_of(Halide::UInt(64), target), TailStrategy::RoundUp)
        .reorder(s.field, x)
        .unroll(s.field)
        .never_partition_all();
    // Most steps find the list empty. Where they are unrolled, one test skips four of them.
    s.state.update(0).never_partition_all();
    s.state.update(1).unroll(s.steps.x, 4).never_partition_all();
}

inline void schedule_canny(const CannyPeaks &peaks, Hysteresis s, const Target &target) {
    s.banded.compute_root().vectorize(x, lanes_of(Halide::UInt(64), target), TailStrategy::RoundUp);
    const LoopLevel band(s.banded, run_in_parallel(s.banded, {y, n}));
    schedule_canny_peaks(peaks, band, target);
    s.in_bands.state.compute_at(band);
    schedule_flood_fill(s.in_bands, target);

    s.in_image.state.compute_root();
    schedule_flood_fill(s.in_image, target);
    run_in_parallel(s.in_image.state, {y, n});
    s.in_image.state.update(0).parallel(n);
    s.in_image.state.update(1).parallel(n);

    const int lanes = lanes_of(Halide::UInt(8), target);
    s.result.vectorize(x, lanes, TailStrategy::GuardWithIf);
    in_whole_vectors(s.bytes, {s.result, parallel_strips(s.result, kBandRows)}, x, lanes);
}

} // namespace sylvite::cpu
