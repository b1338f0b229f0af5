// Along each axis, resampling is a banded matrix product: output j is the sum over inputs i of
// filter(centre(j) - centre(i)) * input(i), with each output's weights scaled to sum to 1. The
// adjoint multiplies by the transposed band.
//
// Positions are whole numbers, in steps of 1 / (2 * to) of an input pixel, so that no size gives a
// tie that rounding could break.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/weighted_sum.h"
#include "runtime/catalogue/resize.h"

#include <numbers>

namespace sylvite::algorithm {

struct Resampling {
    Expr from, to; // These are the sizes of the input and the result, in pixels.
    Expr taps;
    Expr method, antialias;
    Expr radius; // This is the filter's radius before antialiasing widens it.
    Precision precision = Precision::f64; // This is for sums of many taps.

    [[nodiscard]] Expr is(ResizeMethod kind) const { return method == static_cast<int>(kind); }

    // These give the filter's unit of distance, and the distance at which it ends.
    [[nodiscard]] Expr unit() const {
        return 2 * cast<int64_t>(select(antialias, max(from, to), to));
    }
    [[nodiscard]] Expr support() const {
        return select(is(ResizeMethod::nearest), cast<int64_t>(to), is(ResizeMethod::area),
                      cast<int64_t>(from + to), radius * unit());
    }
};

// Output j sums weight(j, t) times input first(j) + t, clamped to the image.
struct Band {
    Expr from, to, taps;
    std::function<Expr(const Expr &)> first; // This never falls as j rises.
    Func weight;
    // This is a lookup table of `first`, which divides only once for each j.
    Func first_table{"first_tap"};
    Precision precision = Precision::f64;
};

// Two images of `own` and `other` pixels cover the same length. This returns the first of the `own`
// pixels whose centre is less than `support` before that of the other image's pixel at `position`.
inline Expr first_within(const Expr &position, const Expr &support, const Expr &own,
                         const Expr &other) {
    const Expr centre = cast<int64_t>(2 * clamp_within(position, other) + 1) * own;
    return cast<int32_t>((centre - support - other) / (2 * cast<int64_t>(other))) + 1;
}

// Returns sin(pi t) / (pi t), as a Taylor series, which vectorises.
inline Expr sinc(const Expr &t) {
    const Expr nearest = round(t);
    const Expr angle = (t - nearest) * constant(t.type(), std::numbers::pi);
    Expr ratio = constant(t.type(), 1);
    for (int k = 9; k > 0; --k) {
        ratio = 1 - ratio * angle * angle * constant(t.type(), 1.0 / (2 * k * (2 * k + 1)));
    }
    const Expr sign = select(cast<int>(nearest) % 2 == 0, 1, -1);
    return ratio * select(nearest == 0, 1, sign * (t - nearest) / max(t, 0.25F));
}

// `distance` is not negative. Divisions are exact, so that a filter's zeros come out as zero.
inline Expr filter_weight(const Resampling &axis, const Expr &distance) {
    const Expr t = exactly(ir::Call::strict_div, distance, cast<double>(axis.unit()));
    const Expr a = cast<double>(select(axis.antialias, -0.5F, -0.75F));
    const Expr cubic =
        select(t < 1, ((a + 2) * t - (a + 3)) * t * t + 1, (((t - 5) * t + 8) * t - 4) * a);
    const Expr support = cast<double>(axis.support());
    const Expr overlap = min(support - distance, 2 * cast<double>(min(axis.from, axis.to)));
    const Expr shaped =
        select(axis.is(ResizeMethod::bicubic), cubic, axis.is(ResizeMethod::lanczos),
               sinc(t) * sinc(t / axis.radius), axis.is(ResizeMethod::area), overlap, 1 - t);
    return select(axis.is(ResizeMethod::nearest), 1, distance < support, shaped, 0);
}

inline Band resampling_band(const Resampling &axis) {
    const Expr cut_off = axis.antialias || axis.is(ResizeMethod::area);
    Band band{axis.from, axis.to, axis.taps,
              [=](const Expr &j) {
                  return max(first_within(j, axis.support(), axis.from, axis.to),
                             select(cut_off, 0, -axis.taps));
              },
              Func("resize_weight")};
    band.precision = axis.precision;
    band.first_table(x) = band.first(x);
    const Expr source = cast<double>(band.first_table(x)) + y;
    const Expr distance = abs((2 * source + 1) * axis.to -
                              cast<double>(2 * clamp_within(x, axis.to) + 1) * axis.from);
    Func raw("raw_weight");
    raw(x, y) = select(cut_off && source >= axis.from, 0, filter_weight(axis, distance));
    const Func total = sum_of("weight_total", {x}, {0, axis.taps},
                              [&](const Expr &tap) -> Expr { return raw(x, tap); });
    band.weight(x, y) = exactly(ir::Call::strict_div, raw(x, y), total(x));
    return band;
}

inline Band adjoint_band(const Resampling &axis) {
    const Band forward = resampling_band(axis);
    // There is one more tap on the near side for `nearest`, whose filter includes one of its ends.
    const Expr taps =
        cast<int32_t>(min(ceil_div(axis.support(), cast<int64_t>(axis.from)) + 1, axis.to));
    Band band{axis.to, axis.from, taps, [=](const Expr &i) {
                  return max(first_within(i, axis.support(), axis.to, axis.from) - 1, 0);
              }};
    band.precision = axis.precision;
    band.first_table(x) = band.first(x);
    const Expr output = clamp(band.first_table(x), 0, axis.to) + y;
    const Expr safe = clamp_within(output, axis.to);
    band.weight = sum_of("adjoint_weight", {x, y}, {0, axis.taps}, [&](const Expr &tap) {
        const Expr lands = clamp_within(forward.first_table(safe) + tap, axis.from) == x;
        return select(output < axis.to && lands, forward.weight(safe, tap), 0);
    });
    return band;
}

// For each element of the result and each tap, these lookup tables give the element that is read,
// and its weight.
struct BandTables {
    Func index, weight;
};

inline Expr tap_position(const Band &band, const Expr &element, const Expr &tap, const Expr &unit) {
    return clamp_within(band.first(element / unit) + tap, band.from) * unit;
}

// Halide cannot bound a table's entries, and must know them where the source has tables of its own.
inline Expr within_source(const Expr &index, const Band &band, const Expr &unit) {
    return unsafe_promise_clamped(index, 0, band.from * unit - 1);
}

inline BandTables tables_of(const std::string &name, const Band &band, Type real,
                            const Expr &unit) {
    BandTables tables{Func(name + "_index"), Func(name + "_weight")};
    Func pixel_of("pixel_of");
    pixel_of(x) = x / unit;
    const Expr pixel = literal(unit) ? x / unit : Expr(pixel_of(x));
    const Expr safe = clamp_within(pixel, band.to);
    tables.index(x, y) = (clamp_within(band.first_table(safe) + y, band.from) - pixel) * unit + x;
    tables.weight(x, y) = cast(real, band.weight(safe, y));
    return tables;
}

// Weights one tap of an image whose type was `samples`. Only floats can be NaN or infinite, and so
// need a zero weight to be treated apart.
inline Expr weighted_tap(Type samples, const Expr &weight, const Expr &value) {
    return samples.is_float() ? weighted(weight, value) : weight * value;
}

// Returns a function that gives each tap's term when `band` is applied along x or y of `source`.
// `samples` is the type that the source was converted from.
inline auto band_terms(const std::string &name, const Func &source, Type samples, const Band &band,
                       const Var &axis, const Expr &unit) {
    return [=, tables = tables_of(name, band, source.type(), unit)](const Expr &tap) {
        const auto position = [&](const Expr &of) { return tap_position(band, x, of, unit); };
        std::vector<Expr> place;
        for (const Var &own : source.args()) {
            // The promise tells Halide which columns a tile needs.
            place.push_back(!own.same_as(axis) ? own
                            : axis.same_as(y)
                                ? within_source(tables.index(y, tap), band, 1)
                                : unsafe_promise_clamped(tables.index(x, tap), position(0),
                                                         position(band.taps - 1) + unit - 1));
        }
        return weighted_tap(samples, tables.weight(axis, tap), source(place));
    };
}

// Sums those terms. The result has the order of `source`'s axes.
inline Func resample_axis(const std::string &name, const Func &source, Type samples,
                          const Band &band, const Var &axis, const Expr &unit) {
    return long_sum_of(name, source.args(), band.taps,
                       samples == Halide::UInt(8) ? kMostByteTapsInF32 : kMostTapsInF32,
                       band.precision, band_terms(name, source, samples, band, axis, unit));
}

// Returns the same values with the first two axes in the other order, which tells the schedule to
// store them transposed.
inline Func transposed(const Func &source) {
    std::vector<Var> axes = source.args();
    std::swap(axes[0], axes[1]);
    Func result("turned");
    result(axes) = source(source.args());
    return result;
}

// Resamples down the columns, and then along the rows. With `turn`, the second pass runs on
// transposed tiles, where it needs no gathers.
inline Func resample(const Image &image, const Band &columns, const Band &rows, const Expr &pixel,
                     bool turn) {
    const Func down = resample_axis("resize_down", real_image(image).at, image.type(), rows, y, 1);
    const Func across = resample_axis("resize_across", turn ? transposed(down) : down, image.type(),
                                      columns, x, pixel);
    return turn ? transposed(across) : across;
}

// Resamples in one pass that reads only the taps. This suits bands of two taps that leave most of
// the image unread.
inline Func resample_sparsely(const Image &image, const Band &columns, const Band &rows,
                              const Expr &pixel) {
    const Func source = real_image(image).at;
    const BandTables across = tables_of("resize_across", columns, source.type(), pixel);
    const BandTables down = tables_of("resize_down", rows, source.type(), 1);
    const auto blend = [&](const BandTables &tables, const Var &axis, const auto &at) {
        return weighted_tap(image.type(), tables.weight(axis, 0), at(tables.index(axis, 0))) +
               weighted_tap(image.type(), tables.weight(axis, 1), at(tables.index(axis, 1)));
    };
    return define("resized", blend(down, y, [&](const Expr &row) {
                      return blend(across, x, [&](const Expr &column) -> Expr {
                          return source(within_source(column, columns, pixel),
                                        within_source(row, rows, 1), c, n);
                      });
                  }));
}

// Returns the mean of each 2 x 2 pixels of u8, with ties to even. It does not take flat rows.
inline Func halve_bytes(const Image &image) {
    const auto pair = [&](const Expr &row) {
        return cast<uint16_t>(image.at(2 * x, row, c, n)) + image.at(2 * x + 1, row, c, n);
    };
    const Expr sum = define("square_sum", pair(2 * y) + pair(2 * y + 1))(x, y, c, n);
    return define("halved", cast<uint8_t>((sum + 1 + sum / 4 % 2) / 4));
}

// Returns the input pixel whose centre is nearest to that of output j.
inline Expr nearest_position(const Resampling &axis, const Expr &j) {
    return first_within(j, cast<int64_t>(axis.to), axis.from, axis.to);
}

// Copies the pixel at `column`, which is in terms of x / pixel, and `row`, which is in terms of y.
inline Func copy_pixels(const Image &image, const Expr &column, const Expr &row,
                        const Expr &pixel) {
    Func columns("nearest_column");
    columns(x) = column * pixel + x % pixel;
    Func rows("nearest_row");
    rows(y) = row;
    return define("nearest", image.at(columns(x), rows(y), c, n));
}

inline Func resize_nearest(const Image &image, const Resampling &columns, const Resampling &rows,
                           const Expr &pixel) {
    return copy_pixels(image, nearest_position(columns, x / pixel), nearest_position(rows, y),
                       pixel);
}

} // namespace sylvite::algorithm
