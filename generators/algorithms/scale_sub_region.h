// This multiplies a box in each image by a value. It is its own adjoint.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

struct ScaleSubRegion {
    Func channel_in_pixel; // This lookup table spares flat rows a division for each element.
    Func result;
};

// Returns the start and the end of image n's box along an axis, counted from 0 with the end left
// out. regions(i, n) is entry i of c0, c1, h0, h1, w0, w1: counted from 1, with both ends included.
// Any entries are safe, and those out of range act as if clamped.
inline std::pair<Expr, Expr> box_along(const Func &regions, int axis, const Expr &size,
                                       const Expr &unit) {
    return {(clamp(regions(2 * axis, n), 1, size + 1) - 1) * unit,
            clamp(regions(2 * axis + 1, n), 0, size) * unit};
}

inline Expr scaled_sample(const Image &image, const Expr &value) {
    const Type real = real_type(image.type());
    return to_type(image.type(), exactly(ir::Call::strict_mul, cast(real, image.at(x, y, c, n)),
                                         cast(real, value)));
}

inline ScaleSubRegion scale_sub_region(const Image &image, const Expr &pixel, const Func &regions,
                                       const Expr &value) {
    ScaleSubRegion s{Func("channel_in_pixel"), Func("scaled")};
    s.channel_in_pixel(x) = x % pixel;
    const auto covers = [&](int axis, const Expr &position, const Expr &size, const Expr &unit) {
        const auto [first, end] = box_along(regions, axis, size, unit);
        return position >= first && position < end;
    };
    const Expr inside =
        covers(0, c + select(pixel == 1, 0, s.channel_in_pixel(x)), image.channels * pixel, 1) &&
        covers(1, y, image.height, 1) && covers(2, x, image.width / pixel, pixel);
    s.result(x, y, c, n) = choose(inside, scaled_sample(image, value), image.at(x, y, c, n));
    return s;
}

struct ScaledRows {
    Func limits; // These are the first and the last channel, row and element of each image's box.
    Func channel_in_pixel;
    Func row_margins;
    Func result;
};

// This gives the same result from tables. Every row of a plane has the same columns and channels in
// the box, so where `shares_rows` holds, that part of the test is read from `row_margins`.
inline ScaledRows scale_rows(const Image &image, const Expr &pixel, const Func &regions,
                             const Expr &value, const Expr &shares_rows) {
    ScaledRows s{Func("limits"), Func("channel_in_pixel"), Func("row_margins"), Func("scaled")};
    std::vector<Expr> limits;
    for (const auto &[first, end] :
         {box_along(regions, 0, image.channels * pixel, 1), box_along(regions, 1, image.height, 1),
          box_along(regions, 2, image.width / pixel, pixel)}) {
        limits.insert(limits.end(), {first, end - 1});
    }
    s.limits(n) = Tuple(limits);
    s.channel_in_pixel(x) = channel_in_flat_row(pixel);
    const Expr channel = literal(pixel) == 1 ? c : c + s.channel_in_pixel(x);
    // This is negative outside the limits. Joining signs takes fewer instructions than joining
    // comparisons, and a blend reads only the sign.
    const auto margin = [&](int axis, const Expr &position) {
        return (position - Expr(s.limits(n)[2 * axis])) |
               (Expr(s.limits(n)[2 * axis + 1]) - position);
    };
    Expr along_row = margin(0, channel) | margin(2, x);
    if (shares_rows.defined()) {
        s.row_margins(x, c, n) = along_row;
        along_row = select(shares_rows, s.row_margins(x, c, n), along_row);
    }
    s.result(x, y, c, n) =
        choose((along_row | margin(1, y)) < 0, image.at(x, y, c, n), scaled_sample(image, value));
    return s;
}

} // namespace sylvite::algorithm
