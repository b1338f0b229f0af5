// The histogram of each channel of each image, and the tables that follow from it. Tables are
// indexed by the channels of pixels even when the image is in flat rows.
#pragma once

#include "generators/ops/border.h"
#include "generators/ops/fold.h"

namespace sylvite::algorithm {

inline int bins_of(Type samples) {
    return samples == Halide::UInt(8) ? 256 : 65536;
}

inline Expr bin_of(const Expr &sample) {
    return sample.type().is_float() ? to_type(Halide::UInt(16), sample * 65535) : sample;
}

struct Histogram {
    int bins;
    Var band{"band"};
    RDom pixels;  // Of one band of rows.
    Func partial; // (bin, copy, band, c, n). Runs of equal pixels go to several copies, so that
                  // each addition need not wait for the last.
    int copies;
    Func counts; // (bin, c, n)
    Func below;  // (bin, c, n): the count up to and including the bin, and the sum of those bins.
    std::vector<Func> tables; // Those after `below`, in order.
};

inline Histogram histogram(const Image &image, const Expr &pixel) {
    Histogram s{bins_of(image.type())};
    s.copies = s.bins == 256 ? 4 : 1;
    const Expr columns = image.width / pixel;
    const Expr size = cast<int64_t>(columns) * image.height;
    const Expr bands = cast<int>(clamp(size / (16 * s.bins * s.copies), 1, 32));
    const Expr rows = ceil_div(image.height, bands);
    s.pixels = RDom(0, columns, 0, rows, "pixels");
    const Expr row = s.band * rows + s.pixels.y;
    s.pixels.where(row < image.height);
    const Expr sample =
        image.at(s.pixels.x * pixel + c % pixel, clamp_within(row, image.height), c / pixel, n);
    s.partial = Func("partial_counts");
    s.partial(x, y, s.band, c, n) = cast<uint32_t>(0);
    s.partial(cast<int>(bin_of(sample)), s.pixels.x % s.copies, s.band, c, n) += cast<uint32_t>(1);
    s.counts = sum_of("counts", {x, c, n}, {0, bands * s.copies}, [&](const Expr &part) {
        return cast<double>(s.partial(x, part % s.copies, part / s.copies, c, n));
    });
    s.below = Func("below");
    s.below(x, c, n) = Tuple(s.counts(x, c, n), s.counts(x, c, n) * x);
    const RDom bin(1, s.bins - 1, "bin");
    s.below(bin, c, n) = Tuple(s.below(bin - 1, c, n)[0] + s.below(bin, c, n)[0],
                               s.below(bin - 1, c, n)[1] + s.below(bin, c, n)[1]);
    return s;
}

// (c, n): the score, and then the last bin of the darker class.
inline Func otsu_level(Histogram &s) {
    const Tuple all = s.below(s.bins - 1, c, n);
    const Expr dark = s.below(x, c, n)[0];
    const Expr gap = all[1] * dark - s.below(x, c, n)[1] * all[0];
    const Expr weight = dark * (all[0] - dark);
    Func score("between_classes");
    score(x, c, n) = select(weight > 0, gap * gap / max(weight, 1), 0);
    const Func level =
        fold("otsu_level", {c, n}, {0, s.bins}, Tuple(Expr(0.0), 0),
             [&](const Tuple &best, const Expr &bin) {
                 return select(best[0] < score(bin, c, n), Tuple(score(bin, c, n), bin), best);
             });
    s.tables = {level};
    return level;
}

// (bin, c, n): the equalised sample.
inline Func equalized_levels(Histogram &s, Type type) {
    const Expr all = s.below(s.bins - 1, c, n)[0];
    const Func darkest =
        fold("darkest", {c, n}, {0, s.bins}, Tuple(all), [&](const Tuple &least, const Expr &bin) {
            const Expr count = s.below(bin, c, n)[0];
            return Tuple(select(count > 0, min(least[0], count), least[0]));
        });
    const Expr rest = all - darkest(c, n);
    const Expr share = select(rest > 0, (s.below(x, c, n)[0] - darkest(c, n)) / max(rest, 1),
                              cast<double>(x) / (s.bins - 1));
    Func levels("equalized_levels");
    levels(x, c, n) = to_type(type, share * cast<double>(white(type)));
    s.tables = {darkest, levels};
    return levels;
}

} // namespace sylvite::algorithm
