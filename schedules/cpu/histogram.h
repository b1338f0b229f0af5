// A task takes a few channels of one image from their counts to their lookup tables, so each thread
// holds only those. Within it, bands of rows go to whatever threads the tasks leave idle.
//
// Counting and looking up are scalar: a vector would have to be taken apart for either. The bins of
// floats are worth computing in vectors beforehand.
#pragma once

#include "generators/algorithms/histogram.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// A task takes all the channels of a colour picture, which are read together while they are in
// cache.
constexpr int kHistogramChannels = 4;
// The bins of this many columns take 4 KiB, and so stay in the first-level cache.
constexpr int kBinnedColumns = 1024;
constexpr int kRangeLanes = 16;

// Cuts the channels of `root` into tasks, and returns the loop over them.
inline LoopLevel by_channel_groups(Func root) {
    const Var group("group");
    root.split(c, group, c, kHistogramChannels, TailStrategy::GuardWithIf).never_partition_all();
    return {root, run_in_parallel(root, {group, n})};
}

inline void schedule_range(SampleRange s, const LoopLevel &task) {
    Func partial = s.partial.in();
    partial.compute_at(task).bound(x, 0, kRangeLanes).vectorize(x).reorder(x, c, y).parallel(y);
    s.partial.compute_at(partial, c).vectorize(x).update().vectorize(x);
    s.scales.compute_at(task);
    s.ends.compute_at(s.scales, c);
    s.by_lane.compute_at(s.scales, c).vectorize(x).update().vectorize(x);
}

inline void schedule_histogram(Histogram s, const LoopLevel &task, const Target &target) {
    constexpr auto kGuard = TailStrategy::GuardWithIf;
    const int lanes = lanes_of(Halide::Float(32), target);
    s.partial.compute_at(task).vectorize(x, lanes, TailStrategy::RoundUp);
    Stage counting = s.partial.update();
    if (s.range) {
        schedule_range(*s.range, task);
        const RVar run("run");
        counting.split(s.pixels.x, run, s.pixels.x, kBinnedColumns, kGuard);
        s.binned.compute_at(s.partial, run).vectorize(x, lanes, kGuard);
    }
    counting.unroll(s.pixels.x, 4, kGuard).reorder(c, s.band);
    run_in_parallel(counting, {c, s.band});

    s.table.compute_at(task);
    const LoopLevel channel(s.table, c);
    s.counts.compute_at(channel).vectorize(x, lanes);
    s.counts.update().reorder(x, s.counts.rvars().front()).vectorize(x, lanes);
    s.by_segment.push_back(s.totals);
    for (const Func &sums : s.by_segment) {
        Func(sums).in().compute_at(channel).vectorize(x, lanes_of(Halide::Float(64), target));
    }
    s.before.compute_at(channel);
    for (Func value : s.by_channel) {
        value.compute_at(channel);
    }
    if (s.below.defined()) {
        s.below.compute_at(channel);
        s.table.vectorize(x, lanes, kGuard);
    }
}

// The thresholds of all channels are kept, for a result that has its own schedule.
inline void schedule_otsu(Histogram s, const Target &target) {
    schedule_histogram(s, by_channel_groups(s.table.in().compute_root()), target);
}

// `binned` is the bin of each sample of `result`, and `looked_up` the table's entry for that bin.
inline void schedule_equalization(const Histogram &s, Func binned, Func looked_up, Func result,
                                  const Image &size, bool may_keep_alpha, const Target &target) {
    constexpr auto kGuard = TailStrategy::GuardWithIf;
    const Var run("run");
    const Var strip("strip");
    schedule_histogram(s, by_channel_groups(result), target);
    result.split(x, run, x, kBinnedColumns, kGuard)
        .split(y, strip, y, rows_per_task(size.width, size.height), kGuard)
        .reorder(x, c, run, y, strip)
        .parallel(strip)
        .never_partition_all();
    // The bytes of a grey row are neighbours, so eight lookups share one store. Where alpha is
    // blended in, LLVM joins the stores itself, and a separate stage only spills registers.
    if (result.type() == Halide::UInt(8) && literal(size.channels) == 1 && !may_keep_alpha) {
        result.vectorize(x, 8, kGuard);
        looked_up.compute_at(result, x).bound_storage(x, 8).unroll(x, 8, kGuard);
    } else {
        result.unroll(x, 8, kGuard);
    }
    result.partition(x, Halide::Partition::Auto);
    if (s.range) {
        binned.compute_at(result, c).vectorize(x, lanes_of(Halide::Float(32), target), kGuard);
    }
}

} // namespace sylvite::cpu
