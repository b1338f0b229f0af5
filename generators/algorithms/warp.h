// A warp reads an image at positions between its pixels, by bilinear interpolation of the four
// pixels around each.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/float_pair.h"

namespace sylvite::algorithm {

// These are the two pixels round a position along one axis.
struct Neighbours {
    std::array<Expr, 2> source;    // These are always inside the image.
    std::array<Expr, 2> is_inside; // These are false where a constant border stands in.
    Expr fraction;                 // This is the weight of the second pixel.
    Expr whole;                    // This is the first pixel, before the border has moved it.

    [[nodiscard]] Expr weight(int tap) const {
        return select(is_inside.at(tap), tap == 0 ? 1 - fraction : fraction, 0);
    }
};

struct Surroundings {
    Neighbours across, down;
};

// An index is stored as a float, since Halide would clamp it again if it knew its range.
inline Expr as_stored_index(const Expr &index) {
    return Halide::reinterpret<float>(index);
}

inline Expr stored_index(const Expr &stored, const Expr &last) {
    return unsafe_promise_clamped(Halide::reinterpret<int32_t>(stored), 0, last);
}

// Such a border repeats the image, so a position needs its remainder.
inline Expr is_folding(const Expr &border) {
    return border >= static_cast<int>(Border::reflect);
}

// The position is base + offset. They are kept apart so that a large base costs no precision.
inline Neighbours neighbours(const Expr &base, const Expr &offset, const Expr &size,
                             const Expr &border, const Expr &is_nearest, Precision precision) {
    const Type real = offset.type();
    const Expr far = constant(real, 1 << 28);
    const Expr safe = lesser_of(choose(is_less(-far, offset), offset, -far), far);
    const Expr floored = floor(safe + select(is_nearest, constant(real, 0.5), 0));
    const Expr whole = base + cast<int>(floored);
    // A CPU takes the remainder in f64, because its vectors cannot divide whole numbers.
    const Expr reflects = is_border(border, Border::reflect);
    const Expr period = max(select(reflects, 2 * size - 2, size), 1);
    const Expr first = precision == Precision::pairs
                           ? whole % period
                           : whole - period * cast<int>(floor((cast<double>(whole) + 0.5F) *
                                                              (1 / cast<double>(period))));
    const std::array folded{first, select(first + 1 == period, 0, first + 1)};
    Neighbours found{.fraction =
                         select(is_nearest, 0, exactly(ir::Call::strict_sub, safe, floored)),
                     .whole = whole};
    for (int tap = 0; tap < 2; ++tap) {
        const Expr &own = folded.at(tap);
        found.source.at(tap) =
            select(is_folding(border), select(reflects, min(own, period - own), own),
                   clamp_within(whole + tap, size));
        found.is_inside.at(tap) =
            !is_border(border, Border::constant) || is_within(whole + tap, size);
    }
    return found;
}

// Returns the 3 x 3 matrix as 9 entries, row by row. Unless `is_inverse`, it is first inverted by
// cofactors. One that `is_inlined` has no update, so each entry that is read is one expression.
inline Func inverse_matrix(const std::function<Expr(int)> &entry, const Expr &is_inverse,
                           bool is_inlined) {
    const auto at = [&](int row, int column) { return entry(row % 3 * 3 + column % 3); };
    std::vector<Expr> entries;
    Expr determinant = Expr(0.0);
    for (int i = 0; i < 9; ++i) {
        const int row = i / 3;
        const int column = i % 3;
        const Expr cofactor = at(column + 1, row + 1) * at(column + 2, row + 2) -
                              at(column + 1, row + 2) * at(column + 2, row + 1);
        determinant += row == 0 ? at(column, 0) * cofactor : Expr(0.0);
        entries.push_back(select(is_inverse, entry(i), cofactor));
    }
    Func inverse("inverse_matrix");
    const Expr divisor = select(is_inverse, Expr(1.0), determinant);
    if (is_inlined) {
        inverse(x) = exactly(ir::Call::strict_div, mux(x, entries), divisor);
    } else {
        inverse(x) = mux(x, entries);
        inverse(x) /= divisor;
    }
    return inverse;
}

// Returns the position in the source that each pixel of the result comes from. What is the
// same along a row is worked out in the type `of_row`.
inline std::array<Expr, 2> projected(const Func &inverse, Type real, Type of_row, bool is_affine) {
    const auto along = [&](int row) {
        return cast(real, inverse(3 * row)) * cast(real, x) +
               cast(real,
                    cast(of_row, inverse(3 * row + 1)) * y + cast(of_row, inverse(3 * row + 2)));
    };
    const Expr one = constant(real, 1);
    const Expr scale = is_affine ? one : exactly(ir::Call::strict_div, one, along(2));
    return {along(0) * scale, along(1) * scale};
}

// A position is base + offset, as `neighbours` takes it.
struct Position {
    Expr base, offset;
};

// This is `projected` in pairs of f32, for coordinates below 2^24.
inline std::array<Position, 2> projected_in_pairs(const Func &inverse, bool is_affine) {
    const auto along = [&](int row) {
        const auto entry = [&](int column) {
            return FloatPair::nearest(inverse(3 * row + column));
        };
        return normalized(entry(0) * FloatPair{cast<float>(x)} +
                          (entry(1) * FloatPair{cast<float>(y)} + entry(2)));
    };
    const auto position = [&](int row) {
        const FloatPair exact = is_affine ? along(row) : along(row) / along(2);
        const Expr is_near = is_less(abs(exact.high), 0x1p28F);
        const Expr whole = choose(is_near, floor(exact.high), 0.0F);
        return Position{cast<int>(whole), exactly(ir::Call::strict_add,
                                                  exactly(ir::Call::strict_sub, exact.high, whole),
                                                  choose(is_near, exact.low, 0.0F))};
    };
    return {position(0), position(1)};
}

// `image` must be safe to over-read.
inline Expr neighbour(const Image &image, const Surroundings &at, int right, int below,
                      const Expr &outside, const Expr &channel = c) {
    return select(at.across.is_inside.at(right) && at.down.is_inside.at(below),
                  image.at(at.across.source.at(right), at.down.source.at(below), channel, n),
                  outside);
}

// Interpolates bilinearly. At a pixel's centre the result is that pixel, even if a neighbour is
// NaN.
inline Expr interpolated(const Image &image, const Surroundings &at, const Expr &outside) {
    const Type real = real_type(image.type());
    const auto blend = [&](const Neighbours &pair, const auto &value) {
        const Expr share = cast(real, pair.fraction);
        const Expr mixed = value(0) * (1 - share) + value(1) * share;
        return image.type().is_float() ? choose(share == 0, value(0), mixed) : mixed;
    };
    return blend(at.down, [&](int below) {
        return blend(at.across, [&](int right) {
            return cast(real, neighbour(image, at, right, below, outside));
        });
    });
}

} // namespace sylvite::algorithm
