// These compute the histogram of each channel of each image, and the lookup tables that follow from
// it. Those are indexed by a pixel's channel even when the image is in flat rows.
//
// An integer is its own bin. Floats are binned over the range of their channel's finite samples.
// Running sums over the bins are taken in segments, which can be worked on side by side.
#pragma once

#include "generators/algorithms/sample_range.h"

namespace sylvite::algorithm {

enum class FloatBins : uint8_t {
    even, // The bins are equally wide, so a bin's number stands for its value.
    // Each even bin is also cut where a logarithmic one would be, so that an outlier cannot merge
    // the rest.
    fine,
};

struct Histogram {
    std::optional<SampleRange> range; // Only floats have a range.
    FloatBins float_bins;
    int bins;    // Two more bins follow these: one for NaN and -infinity, and one for +infinity.
    int segment; // This is the number of bins in a segment.

    Var band{"band"};
    RDom pixels; // These are the pixels of one band of rows.
    Func binned; // This is the bin of each sample.
    // These counts are indexed (bin, copy, band, c, n). Runs of equal pixels go to several copies,
    // so that each addition need not wait for the last.
    Func partial;
    int copies;
    Func counts; // This is indexed (bin, c, n).
    // This is a segment's count and the sum of its samples' bins, indexed (segment, c, n).
    Func totals;
    Func before; // This sums the totals of all earlier segments, and is indexed likewise.

    // The remaining stages come after `before`.
    std::vector<Func> by_segment; // These are indexed (segment, c, n), or (bin, c, n).
    std::vector<Func> by_channel; // These are indexed (c, n).
    // This has running totals, indexed (bin of the segment, segment, c, n).
    Func below;
    Func table; // The last stage is the lookup table.

    [[nodiscard]] int segments() const { return bins / segment; }
    [[nodiscard]] Tuple all() const { return before(segments(), c, n); }

    // Returns the bin of a sample from channel c of image n.
    [[nodiscard]] Expr bin_of(const Expr &sample) const {
        if (!range) {
            return cast<int>(sample);
        }
        Expr bin = cast<int>(range->even_level(sample));
        if (float_bins == FloatBins::fine) {
            bin += cast<int>(range->key_level(sample));
        }
        const Expr is_infinity = key_of(sample) == key_of(sample.type().max());
        return select(is_finite_number(sample), bin, is_infinity, bins + 1, bins);
    }
};

// Counts the samples. The range of floats is sought in `lanes` columns at a time. Counts are summed
// in `total`, which is f64 or i64.
inline Histogram histogram(const Image &image, const Expr &pixel, FloatBins float_bins, int lanes,
                           Type total) {
    const Expr columns = image.width / pixel;
    const auto sample = [&](const Expr &column, const Expr &row) -> Expr {
        // Halide overestimates which channels and images a group of them reads.
        const Expr channel = clamp_within(c, image.channels * pixel);
        return image.at(column * pixel + channel % pixel, row, channel / pixel,
                        clamp_within(n, image.batch));
    };
    const bool is_bytes = image.type() == Halide::UInt(8);
    const int levels = is_bytes ? 256 : SampleRange::kLevels;
    Histogram s{.float_bins = float_bins,
                .bins = levels,
                .segment = is_bytes ? 16 : 256,
                .copies = is_bytes ? 4 : 1};
    if (image.type().is_float()) {
        s.range = sample_range(sample, columns, image.height, lanes);
        s.bins *= float_bins == FloatBins::fine ? 2 : 1;
    }
    const Expr size = cast<int64_t>(columns) * image.height;
    const Expr bands = cast<int>(clamp(size / (16 * levels * s.copies), 1, 32));
    const Expr rows = ceil_div(image.height, bands);
    s.pixels = RDom(0, columns, 0, rows, "pixels");
    const Expr row = s.band * rows + s.pixels.y;
    s.pixels.where(row < image.height);
    s.binned = define("binned", s.bin_of(sample(x, clamp_within(y, image.height))));
    s.partial = Func("partial_counts");
    s.partial(x, y, s.band, c, n) = cast<uint32_t>(0);
    s.partial(s.binned(s.pixels.x, row, c, n), s.pixels.x % s.copies, s.band, c, n) +=
        cast<uint32_t>(1);
    s.counts = sum_of("counts", {x, c, n}, {0, bands * s.copies}, [&](const Expr &part) {
        return cast(total, s.partial(x, part % s.copies, part / s.copies, c, n));
    });
    const Tuple zeros(ir::make_zero(total), ir::make_zero(total));
    s.totals =
        fold("segment_totals", {x, c, n}, {0, s.segment}, zeros,
             [&](const Tuple &sums, const Expr &step) {
                 const Expr bin = x * s.segment + step;
                 return Tuple(sums[0] + s.counts(bin, c, n), sums[1] + s.counts(bin, c, n) * bin);
             });
    s.before = Func("before_segment");
    s.before(x, c, n) = zeros;
    const RDom last(0, s.segments(), "last");
    s.before(last + 1, c, n) = Tuple(s.before(last, c, n)[0] + s.totals(last, c, n)[0],
                                     s.before(last, c, n)[1] + s.totals(last, c, n)[1]);
    return s;
}

// This is the variance between the two classes, but for a constant factor. Both tuples are a count
// and a sum of bins, in f64.
inline Expr otsu_score(const Tuple &dark, const Tuple &all) {
    const Expr gap = all[1] * dark[0] - dark[1] * all[0];
    const Expr weight = dark[0] * (all[0] - dark[0]);
    return select(weight > 0, gap * gap / max(weight, 1), 0);
}

// The next two return the highest score in each segment, and its bin. This one takes one pass.
inline Func best_in_segments(Histogram &s) {
    const Tuple start = s.before(x, c, n);
    const Func best =
        fold("best_in_segment", {x, c, n}, {0, s.segment}, Tuple(Expr(0.0), 0, start[0], start[1]),
             [&](const Tuple &so_far, const Expr &step) {
                 const Expr bin = x * s.segment + step;
                 const Expr dark = so_far[2] + s.counts(bin, c, n);
                 const Expr dark_sum = so_far[3] + s.counts(bin, c, n) * bin;
                 const Expr score = otsu_score({dark, dark_sum}, s.all());
                 return Tuple(max(so_far[0], score), select(so_far[0] < score, bin, so_far[1]),
                              dark, dark_sum);
             });
    s.by_segment = {best};
    return best;
}

// This one keeps the running totals of integers, so that all scores can be worked out at once.
inline Func best_of_stored_scores(Histogram &s) {
    const auto next = [&](const Tuple &totals, const Expr &step) {
        const Expr bin = y * s.segment + step;
        return Tuple(totals[0] + s.counts(bin, c, n), totals[1] + s.counts(bin, c, n) * bin);
    };
    const Expr unset = Halide::undef(s.counts.type());
    s.below = Func("below");
    s.below(x, y, c, n) = Tuple(unset, unset);
    s.below(0, y, c, n) = next(s.before(y, c, n), 0);
    const RDom step(1, s.segment - 1, "step");
    s.below(step, y, c, n) = next(s.below(step - 1, y, c, n), step);
    const auto reals = [](const Tuple &totals) {
        return Tuple(cast<double>(totals[0]), cast<double>(totals[1]));
    };
    Func scores("scores");
    scores(x, c, n) =
        otsu_score(reals(s.below(x % s.segment, x / s.segment, c, n)), reals(s.all()));
    const Func best = fold("best_in_segment", {x, c, n}, {0, s.segment}, Tuple(Expr(0.0), 0),
                           [&](const Tuple &so_far, const Expr &i) {
                               const Expr bin = x * s.segment + i;
                               const Expr score = scores(bin, c, n);
                               return select(so_far[0] < score, Tuple(score, bin), so_far);
                           });
    s.by_segment = {scores, best};
    return best;
}

// Otsu's method splits the bins where the variance between the two classes is highest. This returns
// that score and the last bin of the darker class, indexed (c, n).
inline Func otsu_level(Histogram &s) {
    const Func in_segment =
        s.counts.type().is_float() ? best_in_segments(s) : best_of_stored_scores(s);
    const Func level = fold("otsu_level", {c, n}, {0, s.segments()}, Tuple(Expr(0.0), 0),
                            [&](const Tuple &best, const Expr &segment) {
                                const Tuple next = in_segment(segment, c, n);
                                return select(best[0] < next[0], Tuple(next[0], next[1]), best);
                            });
    s.by_channel = {level};
    return level;
}

// Returns the greatest value that is dark by Otsu's method, or 0 for a uniform channel, indexed
// (c, n).
inline Func otsu_threshold(Histogram &s, Type type) {
    const Expr level = otsu_level(s)(c, n)[1];
    s.table = Func("otsu_threshold");
    if (!s.range) {
        s.table(c, n) = cast(type, level);
        return s.table;
    }
    // A bin's edge would be rounded, so the last float in the bin is found by binary search
    // instead, as its distance from the minimum key.
    const SampleRange &range = *s.range;
    const Type bits = Halide::UInt(type.bits());
    const Expr minimum = cast(bits, range.least_key());
    const auto sample_at = [&](const Expr &distance) {
        return sample_of(cast(Halide::Int(type.bits()), minimum + distance));
    };
    const Func last =
        fold("last_dark", {c, n}, {0, type.bits()}, Tuple(constant(bits, 0)),
             [&](const Tuple &found, const Expr &step) {
                 const Expr bit = constant(bits, 1) << cast(bits, type.bits() - 1 - step);
                 const Expr tried = min(found[0] | bit, cast(bits, range.greatest_key()) - minimum);
                 return Tuple(select(range.even_level(sample_at(tried)) <= level, tried, found[0]));
             });
    s.by_channel.push_back(last);
    s.table(c, n) = select(range.is_uniform(), 0, sample_at(last(c, n)));
    return s.table;
}

// Returns the equalised sample for each (bin, c, n). It is
// white * (cumulative - darkest) / (total - darkest), where `darkest` is the count of the first bin
// that is not empty.
inline Func equalized_levels(Histogram &s, Type type) {
    const auto count = [&](const Expr &step, const Expr &segment) -> Expr {
        return s.counts(segment * s.segment + step, c, n);
    };
    s.below = Func("below");
    s.below(x, y, c, n) = Halide::undef(s.counts.type());
    s.below(0, y, c, n) = s.before(y, c, n)[0] + count(0, y);
    const RDom step(1, s.segment - 1, "step");
    s.below(step, y, c, n) = s.below(step - 1, y, c, n) + count(step, y);

    const Func empty = sum_of("empty_segments", {c, n}, {0, s.segments() - 1}, [&](const Expr &i) {
        return select(s.before(i + 1, c, n)[0] > 0, 0, 1);
    });
    const Func darkest =
        fold("darkest", {c, n}, {0, s.segment}, Tuple(ir::make_zero(s.counts.type())),
             [&](const Tuple &found, const Expr &i) {
                 const Expr next = count(i, clamp_within(empty(c, n), s.segments()));
                 return Tuple(select(found[0] > 0, found[0], next));
             });
    s.by_channel = {empty, darkest};

    const Expr bin = min(likely(x), s.bins - 1);
    const Expr rest = s.all()[0] - darkest(c, n);
    const Expr share =
        exactly(ir::Call::strict_div,
                cast<double>(s.below(bin % s.segment, bin / s.segment, c, n) - darkest(c, n)),
                cast<double>(max(rest, 1)));
    const Expr spread = to_type(type, share * cast<double>(white(type)));
    s.table = Func("equalized_levels");
    s.table(x, c, n) = s.range ? select(x >= s.bins, cast(type, x - s.bins), rest > 0, spread,
                                        sample_of(s.range->least_key()))
                               : select(rest > 0, spread, cast(type, x));
    return s.table;
}

} // namespace sylvite::algorithm
