// These weight colour by alpha, which is the last channel, and undo that. They need channels on an
// axis of their own, so they do not take flat rows.
#pragma once

#include "generators/algorithms/weighted_sum.h"

namespace sylvite::algorithm {

// Returns colour times alpha, in floats. Alpha itself is kept, and is not scaled to 1, since it is
// divided out again.
inline Image weighed_by_alpha(const Image &image) {
    const Image real = real_image(image);
    const Expr last = image.channels - 1;
    const Expr weight = select(c == last, constant(real.type(), 1), real.at(x, y, last, n));
    return image.with(define("weighed", image.type().is_float() ? weighted(weight, real.here())
                                                                : real.here() * weight));
}

// Returns colour divided by alpha. Where alpha is not positive, colour is 0.
inline Func divided_by_alpha(const Func &weighed, const Expr &channels) {
    const Expr own = weighed(x, y, c, n);
    const Expr alpha = weighed(x, y, channels - 1, n);
    const Expr zero = constant(own.type(), 0);
    return define("unweighed",
                  select(c == channels - 1, own, choose(is_less(zero, alpha), own / alpha, zero)));
}

} // namespace sylvite::algorithm
