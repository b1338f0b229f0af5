// Template matching scores each window w against the template t by their normalised correlation,
// dot(w, t) / (|w| |t|), with the means subtracted first if it is `centered`. The image must be
// safe to over-read.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/scanned_window.h"

namespace sylvite::algorithm {

// Returns 1 / sqrt(spread), or 0 where the spread is lost in the rounding of the sum of squares.
inline Expr inverse_length(const Expr &spread, const Expr &squares) {
    return choose(is_less(spread, squares * constant(squares.type(), 1e-12)) ||
                      is_equal(squares, constant(squares.type(), 0)),
                  0.0F, exactly(ir::Call::strict_div, 1.0F, sqrt(cast<float>(spread))));
}

// Returns 1 / |w| for each window. Its sums are f64, which is exact for integers. It is NaN for a
// window with a sample that is not finite.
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
    const Expr scale = inverse_length(squares - select(centered, of_means, 0), squares);
    return define("window_scale",
                  image.type().is_float() ? choose(is_finite_number(squares), scale, NAN) : scale);
}

inline Expr limited_score(const Expr &score) {
    return lesser_of(greater_of(score, -1.0F), 1.0F);
}

struct TemplateMatch {
    int band_rows;            // This many rows of the result share each load of the image.
    std::vector<Func> tables; // These are from unit_template.
    Func samples;
    Func products; // This is indexed (x, band, row of the band, n).
    RDom taps;
    Func result;
};

// Returns lookup tables, of which the last is the template at unit length, with zeros above and
// below.
inline std::vector<Func> unit_template(const Image &pattern, const Expr &channels,
                                       const Expr &centered, Type real = Halide::Float(32)) {
    const Var channel("channel");
    const auto entry = [&](const Expr &column, const Expr &row, const Expr &k) {
        return cast<double>(pattern.at(column, row, k, n));
    };
    const RDom area(0, pattern.width, 0, pattern.height, "area");
    Func mean("pattern_mean");
    mean(channel, n) = Expr(0.0);
    mean(channel, n) += select(centered, entry(area.x, area.y, channel), 0) /
                        (cast<double>(pattern.width) * pattern.height);
    const RDom all(0, pattern.width, 0, pattern.height, 0, channels, "all");
    const Expr sample = entry(all.x, all.y, all.z);
    const Expr deviation = sample - mean(all.z, n);
    Func length("pattern_length");
    length(n) = Tuple(Expr(0.0), Expr(0.0));
    length(n) += Tuple(deviation * deviation, sample * sample);
    Func weights("pattern_weights");
    weights(x, y, channel, n) = select(is_within(y, pattern.height),
                                       cast(real, (entry(x, y, channel) - mean(channel, n)) *
                                                      inverse_length(length(n)[0], length(n)[1])),
                                       constant(real, 0));
    return {mean, length, weights};
}

inline TemplateMatch match_template(const Image &image, const Image &pattern, const Expr &centered,
                                    const Func &scale, const std::vector<Func> &tables,
                                    int band_rows) {
    const Func &weights = tables.back();
    // A band's rows meet samples outside their own windows, at zero weight. Those that are not
    // finite count as zero here, and `scale` marks the windows that do hold them.
    const Expr real = cast<float>(image.here());
    const bool hides = image.type().is_float() && band_rows > 1;
    TemplateMatch s{band_rows, tables,
                    define("samples", hides ? choose(is_finite_number(real), real, 0.0F) : real)};
    // Centred weights sum to zero, so a constant may be taken from every sample of a window. One
    // of its own samples leaves small products however bright the image is, which bytes can do
    // without. A band is then no taller than the template, so that its windows share a row.
    const bool is_bytes = image.type() == Halide::UInt(8);
    const Expr rows = is_bytes ? band_rows : clamp(pattern.height, 1, band_rows);
    s.taps = RDom(0, pattern.width, 0, pattern.height + rows - 1, 0, image.channels, "taps");
    const auto at = [&](const Expr &right, const Expr &down) -> Expr {
        return s.samples(x + right, y * rows + down, s.taps.z, n);
    };
    Expr value = at(s.taps.x, s.taps.y);
    if (!is_bytes) {
        const Expr shared = at(pattern.width / 2, (pattern.height + rows - 2) / 2);
        value = exactly(ir::Call::strict_sub, value, select(centered, shared, 0.0F));
    }
    s.products = define("products", 0.0F);
    s.products(x, y, c, n) += weights(s.taps.x, s.taps.y - c, s.taps.z, n) * value;
    const Expr product = s.products(x, y / rows, clamp_within(y % rows, band_rows), n);
    s.result = define("score", limited_score(product * scale(x, y, 0, n)));
    return s;
}

} // namespace sylvite::algorithm
