// Normalised correlation of an endless image with a template.
#pragma once

#include "generators/ops/border.h"
#include "generators/ops/scanned_window.h"

namespace sylvite::algorithm {

// 1 / sqrt(spread), or 0 where that is lost in the rounding of the sum of squares. Both are f64.
inline Expr inverse_length(const Expr &spread, const Expr &squares) {
    return choose(is_less(spread, squares * Expr(1e-12)) || is_equal(squares, Expr(0.0)), 0.0F,
                  exactly(Halide::Internal::Call::strict_div, 1.0F, sqrt(cast<float>(spread))));
}

// What scales each window to unit length. Its sums are f64, which is exact for integers.
inline Func window_scale(const Image &image, const Image &pattern, const Expr &centered,
                         const std::function<Func(const Func &)> &window_sum) {
    const auto sum_of_squares = [&](const Func &of) {
        return sum_of("squares", {x, y, c, n}, {0, image.channels},
                      [&](const Expr &k) { return of(x, y, k, n) * of(x, y, k, n); });
    };
    const Func samples = real_image(image, Halide::Float(64)).at;
    const Expr squares = window_sum(sum_of_squares(samples))(x, y, 0, n);
    const Expr of_means = sum_of_squares(window_sum(samples))(x, y, 0, n) *
                          (1 / (cast<double>(pattern.width) * pattern.height));
    return define("window_scale", inverse_length(squares - select(centered, of_means, 0), squares));
}

struct TemplateMatch {
    int band_rows; // They share each load of the image.
    std::vector<Func>
        tables; // The last has the template at unit length, and zeros above and below.
    Func samples;
    Func products; // (x, band, row of the band, n)
    RDom taps;
    Func result;
};

inline TemplateMatch match_template(const Image &image, const Image &pattern, const Expr &centered,
                                    const Func &scale, int band_rows) {
    const Var channel("channel");
    const auto entry = [&](const Expr &column, const Expr &row, const Expr &k) {
        return cast<double>(pattern.at(column, row, k, n));
    };
    const RDom area(0, pattern.width, 0, pattern.height, "area");
    Func mean("pattern_mean");
    mean(channel, n) = Expr(0.0);
    mean(channel, n) += select(centered, entry(area.x, area.y, channel), 0) /
                        (cast<double>(pattern.width) * pattern.height);
    const RDom all(0, pattern.width, 0, pattern.height, 0, image.channels, "all");
    const Expr sample = entry(all.x, all.y, all.z);
    const Expr deviation = sample - mean(all.z, n);
    Func length("pattern_length");
    length(n) = Tuple(Expr(0.0), Expr(0.0));
    length(n) += Tuple(deviation * deviation, sample * sample);
    Func weights("pattern_weights");
    weights(x, y, channel, n) = select(is_within(y, pattern.height),
                                       cast<float>((entry(x, y, channel) - mean(channel, n)) *
                                                   inverse_length(length(n)[0], length(n)[1])),
                                       0.0F);

    TemplateMatch s{
        band_rows, {mean, length, weights}, define("samples", cast<float>(image.here()))};
    s.taps = RDom(0, pattern.width, 0, pattern.height + band_rows - 1, 0, image.channels, "taps");
    s.products = define("products", 0.0F);
    s.products(x, y, c, n) += weights(s.taps.x, s.taps.y - c, s.taps.z, n) *
                              s.samples(x + s.taps.x, y * band_rows + s.taps.y, s.taps.z, n);
    const Expr score = s.products(x, y / band_rows, y % band_rows, n) * scale(x, y, 0, n);
    s.result = define("score", lesser_of(greater_of(score, -1.0F), 1.0F));
    return s;
}

} // namespace sylvite::algorithm
