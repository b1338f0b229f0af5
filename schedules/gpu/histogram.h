// Each pixel is a thread's atomic addition. Counts are whole numbers, so their order does not
// matter. The host takes a batch a group of channels at a time, which bounds the histograms'
// memory.
#pragma once

#include "generators/algorithms/histogram.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

constexpr int kRangeLanes = 8 * kWarp;

// Cuts the channels and images of `root` into groups, and returns the loop over them.
inline LoopLevel by_channel_groups(Func root, const Histogram &s, const Expr &channels,
                                   const Expr &batch) {
    // A group's stages take some 30 bytes for each bin, and so about 30 MiB in all.
    constexpr int kBinsInGroup = 1 << 20;
    const Var channel_group("channel_group");
    const Var image_group("image_group");
    // Groups are equal and the last overlaps a little, as Halide cannot guard a whole block.
    const auto group_size = [](const Expr &count, const Expr &maximum) {
        return max(ceil_div(count, max(ceil_div(count, maximum), 1)), 1);
    };
    const Expr together = group_size(channels, kBinsInGroup / s.bins);
    constexpr auto kOverlap = Halide::TailStrategy::ShiftInwards;
    root.bound(c, 0, channels)
        .bound(n, 0, batch)
        .split(c, channel_group, c, together, kOverlap)
        .split(n, image_group, n, group_size(batch, kBinsInGroup / s.bins / together), kOverlap)
        .reorder(c, n, channel_group, image_group);
    return {root, channel_group};
}

inline void schedule_histogram(Histogram s, const LoopLevel &group) {
    std::vector<Func> tables{s.counts, s.totals, s.table};
    tables.insert(tables.end(), s.by_segment.begin(), s.by_segment.end());
    tables.insert(tables.end(), s.by_channel.begin(), s.by_channel.end());
    if (s.range) {
        tables.insert(tables.end(),
                      {s.range->partial, s.range->by_lane, s.range->ends, s.range->scales});
    }
    for (const Func &table : tables) {
        thread_for_each(finished(table).compute_at(group), table.args());
    }
    thread_for_each(s.partial.compute_at(group), s.partial.args());
    const RVar columns("columns");
    const RVar column("column");
    s.partial.update()
        .atomic()
        .split(s.pixels.x, columns, column, 4 * kWarp, kGuard)
        .reorder(column, s.pixels.y, columns)
        .reorder(s.pixels.y, column)
        .fuse(s.band, c, block_y)
        .gpu_threads(column)
        .gpu_blocks(columns, block_y, n)
        .never_partition_all();
    thread_for_each(s.before.compute_at(group), s.before.args());
    thread_for_each(s.before.update(), {c, n});
    if (s.below.defined()) {
        s.below.compute_at(group);
        for (int i = 0; i < s.below.num_update_definitions(); ++i) {
            thread_for_each(s.below.update(i), {y, c, n});
        }
    }
}

// The thresholds of all channels are kept, for a result that has its own schedule.
inline void schedule_otsu(Histogram s, const Expr &channels, const Expr &batch) {
    Func kept = s.table.in().compute_root();
    schedule_histogram(s, by_channel_groups(kept, s, channels, batch));
    thread_for_each(kept, {c, n});
}

inline void schedule_equalization(const Histogram &s, Func result, const Image &size) {
    schedule_histogram(s, by_channel_groups(result, s, size.channels, size.batch));
    // The channels of a row are neighbouring blocks, so interleaved pixels are still in cache.
    result.reorder(c, y);
    thread_for_each(result, {x, c, y, n});
}

} // namespace sylvite::gpu
