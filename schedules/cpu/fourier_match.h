// Threads take tiles. Where those are too few, they share the strips of each.
#pragma once

#include "generators/algorithms/fourier_match.h"
#include "schedules/cpu/lanes.h"

namespace sylvite::cpu {

// A point of a strip is one cache line, so a strip of 512 points takes 32 KB for all of its passes.
// A butterfly holds 8 vectors and 6 twiddles, which fits 16 registers.
constexpr int kTransformLanes = 4;

// Every definition of `lines` runs over whole points.
inline void schedule_lines(Func lines, const LoopLevel &level, int lanes) {
    const LineAxes a;
    in_one_vector(lines.compute_at(level).bound(a.part, 0, 2).unroll(a.part), a.lane, lanes);
}

// Lines that cross others are read in square blocks.
inline void schedule_crossing_lines(Func lines, const LoopLevel &level, int lanes) {
    schedule_lines(lines, level, lanes);
    lines.align_bounds(LineAxes().point, lanes).unroll(LineAxes().point, lanes);
}

// Returns the loop over the strips of `kept`.
inline LoopLevel schedule_kept_lines(Func kept, const LoopLevel &level, int lanes) {
    schedule_lines(kept, level, lanes);
    return {kept, run_in_parallel(kept, {LineAxes().strip, c})};
}

inline void schedule_faint_bands(FaintBands s, const LoopLevel &tile, const LoopLevel &band) {
    const Var part = LineAxes().part;
    s.peak.compute_at(tile).update().atomic().vectorize(s.samples.x, FourierMatch::kBand);
    s.faintest.compute_at(tile).update().atomic().vectorize(s.windows.x);
    // The sums of a row of each part are 8 vectors of AVX2.
    Func finished = s.sums.in();
    finished.compute_at(band).bound_extent(x, FourierMatch::kBand).bound(part, 0, 2);
    finished.vectorize(x).unroll(part);
    s.sums.compute_at(finished, y).vectorize(x).unroll(part);
    s.sums.update().reorder(x, part, s.taps.x, s.taps.y, s.taps.z).vectorize(x).unroll(part);
}

// A tile of 512 x 512 points takes 4 MB for each channel's columns, as much for its spectrum of
// the template, and 4 MB for the product. Each is written once and read once, a strip at a time.
inline void schedule_fourier_match(FourierMatch s, const Target &target) {
    const LineAxes a;
    const int lanes = lanes_of(Halide::Float(32), target);
    // No two bands share a score.
    s.result.update()
        .allow_race_conditions()
        .never_partition_all()
        .vectorize(s.scores[0], lanes)
        .parallel(s.scores[3])
        .parallel(s.scores[4]);
    const LoopLevel band(s.result, s.scores[3]);
    const LoopLevel tile(s.result, s.scores[4]);
    for (Func table : s.tables) {
        table.compute_root();
    }

    schedule_crossing_lines(s.of_pattern.rows,
                            schedule_kept_lines(s.pattern_spectrum, LoopLevel::root(), s.lanes),
                            s.lanes);
    s.pattern_spectrum.parallel(a.tile);
    schedule_lines(
        s.of_pattern.columns.lines,
        schedule_kept_lines(s.of_pattern.columns.kept, {s.pattern_spectrum, a.tile}, s.lanes),
        s.lanes);

    // An odd number of cache lines from row to row spreads a strip over all cache sets.
    in_whole_vectors(s.samples, tile, x, lanes);
    s.samples.bound_storage(x, s.width + FourierMatch::kBand);
    schedule_lines(s.of_image.columns.lines,
                   schedule_kept_lines(s.of_image.columns.kept, tile, s.lanes), s.lanes);
    Func product = s.product.lines;
    schedule_lines(product, schedule_kept_lines(s.product.kept, tile, s.lanes), s.lanes);
    product.update(0).reorder(a.lane, a.part, a.point, s.channels.x).unroll(a.part);
    schedule_crossing_lines(s.of_image.rows, {product, s.channels.x}, s.lanes);
    schedule_crossing_lines(s.columns, band, s.lanes);
    s.bands.compute_at(band).bound(x, 0, FourierMatch::kBand).vectorize(x, s.lanes).unroll(x);
    if (s.faint) {
        schedule_faint_bands(*s.faint, tile, band);
    }
}

} // namespace sylvite::cpu
