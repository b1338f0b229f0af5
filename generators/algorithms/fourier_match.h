// These are the scores of match_template.h, with the products of window and template taken by
// Fourier transforms of overlapping tiles (overlap-save). The template is real, so the upper half
// of a tile goes through a transform as its real part, and the lower half as its imaginary part.
//
// A transform's rounding is in proportion to the tile's largest sample. In f64 that is far below
// what a window of integers can resolve. Among floats a window may be fainter still, and then its
// band of columns is summed tap by tap.
#pragma once

#include "generators/algorithms/fourier.h"
#include "generators/algorithms/match_template.h"

namespace sylvite::algorithm {

struct TransformShape {
    Expr log_width, log_height; // Each is at least 4, and the template must fit.
    int lanes;                  // These are a strip's, and divide FourierMatch::kBand.
};

// A spectrum is made down the columns, and then along the rows.
struct Spectrum {
    TransformedLines columns;
    Func rows;
};

// These stages find the bands that are too faint for transforms, and sum them.
struct FaintBands {
    Func peak{"peak"};         // This is indexed (tile).
    Func faintest{"faintest"}; // This is indexed (band, tile), and is the greatest scale.
    Func sums{"faint_sums"};   // This is indexed (x, part, y, tile).
    RDom samples, windows, taps;
};

struct FourierMatch {
    static constexpr int kBand = 16; // So many columns of a tile are finished together.

    int lanes;
    Expr width; // This is a transform's.
    std::vector<Func> tables;
    Spectrum of_pattern, of_image;
    Func pattern_spectrum;
    Func samples{"samples"};  // This is indexed (x, y, part, c, tile).
    TransformedLines product; // Its rows have been transformed back.
    RDom channels;
    Func columns; // These have been transformed back too.
    std::optional<FaintBands> faint;
    Func bands{"bands"}; // These are the scores, indexed (column of the band, part, y, band, tile).
    RDom scores;         // This counts the columns of a band, parts, rows, bands and tiles.
    Func result;
};

// Returns the bits of a float's magnitude, which sort as it does. NaN counts as 0.
inline Expr magnitude_bits(const Expr &value) {
    return select(is_not_number(value), 0, Halide::reinterpret<int32_t>(value) & INT32_MAX);
}

// Past the last column of the scores, the value is unspecified.
inline Expr scale_in_tile(const Func &scale, const Tiling &tiling, const Expr &column,
                          const Expr &row) {
    const Var &tile = tiling.tile;
    return scale(tiling.left(tile) + column,
                 clamp_within(tiling.top(tile) + row, tiling.size.height), 0, tiling.image(tile));
}

// Defines the stages of `faint`, and says whether this band of this tile is too faint.
inline Expr define_faint_bands(FaintBands &faint, const FourierMatch &s, const Image &pattern,
                               const Func &weights, const Func &scale, const Tiling &tiling,
                               const Expr &height, const Var &band) {
    const Var &tile = tiling.tile;
    const Expr &channels = s.channels.x.extent();
    faint.samples = RDom(0, s.width, 0, height, 0, 2, 0, channels, "all");
    const RDom &all = faint.samples;
    faint.peak(tile) = 0;
    faint.peak(tile) =
        max(faint.peak(tile), magnitude_bits(s.samples(all.x, all.y, all.z, all.w, tile)));
    faint.windows = RDom(0, FourierMatch::kBand, 0, tiling.height, "windows");
    const Expr column = x * FourierMatch::kBand + faint.windows.x;
    const Expr bits = magnitude_bits(scale_in_tile(scale, tiling, column, faint.windows.y));
    faint.faintest(x, tile) = 0;
    faint.faintest(x, tile) =
        max(faint.faintest(x, tile), select(column < tiling.width_within(tile), bits, 0));
    faint.taps = RDom(0, pattern.width, 0, pattern.height, 0, channels, "taps");
    const RDom &tap = faint.taps;
    const Var part = LineAxes().part;
    faint.sums(x, part, y, tile) = Expr(0.0);
    faint.sums(x, part, y, tile) += weights(tap.x, tap.y, tap.z, tiling.image(tile)) *
                                    s.samples(x + tap.x, y + tap.y, part, tap.z, tile);
    // Up to this ratio of peak to window, rounding moves a score by under a millionth.
    constexpr float kWidestRatio = 1e9F;
    return is_less(kWidestRatio, Halide::reinterpret<float>(faint.peak(tile)) *
                                     Halide::reinterpret<float>(faint.faintest(band, tile)));
}

// `scale` is from window_scale, and `tables` are from unit_template in f64.
inline FourierMatch match_by_transforms(const Image &image, const Image &pattern, const Image &size,
                                        const Func &scale, const std::vector<Func> &tables,
                                        const TransformShape &shape) {
    constexpr int kBand = FourierMatch::kBand;
    const FourierTransform across(shape.log_width);
    const FourierTransform down(shape.log_height);
    const Tiling tiling(size, max(across.length - pattern.width + 1, 1),
                        2 * max(down.length - pattern.height + 1, 1));
    const Expr half = ceil_div(tiling.height, 2);
    const LineAxes a;
    const Func &weights = tables.back();
    FourierMatch s{shape.lanes, across.length, tables};
    s.tables.insert(s.tables.end(), {across.twiddles, down.twiddles});
    const Expr line = a.strip * shape.lanes + a.lane;
    const auto spectrum_of = [&](const Expr &sample) {
        const Func lines = a.lines("columns", sample);
        down.forward(lines);
        const TransformedLines columns = keep_lines(lines);
        const Func rows = crossing_lines("rows", columns.kept, shape.lanes);
        across.forward(rows);
        return Spectrum{columns, rows};
    };

    // The template's spectrum is numbered by template, and divides by the size for the inverse.
    const Expr weight = weights(clamp_within(line, pattern.width),
                                clamp_within(a.point, pattern.height), c, a.tile) *
                        (1 / (cast<double>(across.length) * down.length));
    s.of_pattern = spectrum_of(
        select(a.part == 0 && line < pattern.width && a.point < pattern.height, weight, Expr(0.0)));
    s.pattern_spectrum = keep_lines(s.of_pattern.rows).kept;

    // Samples that are not finite count as zero, and `scale` marks the windows that hold them.
    const Expr real = cast<float>(image.at(
        tiling.left(a.tile) + x, tiling.top(a.tile) + a.part * half + y, c, tiling.image(a.tile)));
    s.samples(x, y, a.part, c, a.tile) =
        image.type().is_float() ? choose(is_finite_number(real), real, 0.0F) : real;
    s.of_image = spectrum_of(cast<double>(s.samples(line, a.point, a.part, c, a.tile)));

    s.channels = RDom(0, image.channels, "channels");
    const Expr which = clamp_within(tiling.image(a.tile), pattern.batch);
    const Complex term = a.at(s.of_image.rows, a.point, s.channels, a.tile) *
                         a.at(s.pattern_spectrum, a.point, s.channels, which).conjugate();
    const Func product = a.lines("product", Expr(0.0));
    product(product.args()) += select(a.part == 0, term.real, term.imaginary);
    across.inverse(product);
    s.product = keep_lines(product);
    s.columns = crossing_lines("products", s.product.kept, shape.lanes);
    down.inverse(s.columns);

    // Halide skips the stages behind the side that is not chosen, so long as this stage compares
    // nothing that comes from them.
    const Var band("band");
    const Expr column = band * kBand + x;
    Expr sum = s.columns(column % shape.lanes, a.part, y, column / shape.lanes, 0, a.tile);
    if (image.type().is_float()) {
        FaintBands &faint = s.faint.emplace();
        const Expr is_faint =
            define_faint_bands(faint, s, pattern, weights, scale, tiling, down.length, band);
        sum = select(is_faint, faint.sums(column, a.part, y, a.tile), sum);
    }
    s.bands(x, a.part, y, band, a.tile) =
        cast<float>(sum) * scale_in_tile(scale, tiling, column, a.part * half + y);
    s.scores = RDom(
        {{0, kBand}, {0, 2}, {0, half}, {0, ceil_div(tiling.width, kBand)}, {0, tiling.count()}},
        "scores");
    const RDom &r = s.scores;
    s.result = tiling.assembled(r, r[3] * kBand + r[0], r[1] * half + r[2], r[4],
                                limited_score(s.bands(r[0], r[1], r[2], r[3], r[4])));
    return s;
}

} // namespace sylvite::algorithm
