// Colour weighted by alpha, which is the last channel. Rows are not flat.
#pragma once

#include "generators/algorithms/weighted_sum.h"

namespace sylvite::algorithm {

// In floats. Alpha itself is kept, and is not scaled to 1, since it is divided out again.
inline Image weighed_by_alpha(const Image &image) {
    const Image real = real_image(image);
    const Expr last = image.channels - 1;
    const Expr weight = select(c == last, constant(real.type(), 1), real.at(x, y, last, n));
    return image.with(define("weighed", image.type().is_float() ? weighted(weight, real.here())
                                                                : real.here() * weight));
}

// Where alpha is not positive, colour is 0.
inline Func divided_by_alpha(const Func &weighed, const Expr &channels) {
    const Expr own = weighed(x, y, c, n);
    const Expr alpha = weighed(x, y, channels - 1, n);
    const Expr zero = constant(own.type(), 0);
    return define("unweighed",
                  select(c == channels - 1, own, choose(is_less(zero, alpha), own / alpha, zero)));
}

} // namespace sylvite::algorithm
