// This multiplies a box in each image by a value. It is its own adjoint.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

struct ScaleSubRegion {
    Func channel_in_pixel; // This lookup table spares flat rows a division for each element.
    Func result;
};

// regions(i, n) is entry i of c0, c1, h0, h1, w0, w1: counted from 1, with both ends included.
// Any entries are safe, and those out of range act as if clamped.
inline ScaleSubRegion scale_sub_region(const Image &image, const Expr &pixel, const Func &regions,
                                       const Expr &value) {
    ScaleSubRegion s{Func("channel_in_pixel"), Func("scaled")};
    s.channel_in_pixel(x) = x % pixel;
    const auto covers = [&](int axis, const Expr &position, const Expr &size, const Expr &unit) {
        const Expr first = clamp(regions(2 * axis, n), 1, size + 1) - 1;
        const Expr end = clamp(regions(2 * axis + 1, n), 0, size);
        return position >= first * unit && position < end * unit;
    };
    const Expr inside =
        covers(0, c + select(pixel == 1, 0, s.channel_in_pixel(x)), image.channels * pixel, 1) &&
        covers(1, y, image.height, 1) && covers(2, x, image.width / pixel, pixel);
    const Type real = real_type(image.type());
    const Expr sample = image.at(x, y, c, n);
    const Expr product = exactly(ir::Call::strict_mul, cast(real, sample), cast(real, value));
    s.result(x, y, c, n) = choose(inside, to_type(image.type(), product), sample);
    return s;
}

} // namespace sylvite::algorithm
