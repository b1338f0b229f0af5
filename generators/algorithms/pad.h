// This pads an image with a constant. Its adjoint is a crop.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

// `left` counts elements, so flat rows need nothing more.
inline Func pad_constant(const Image &image, const Expr &left, const Expr &top, const Expr &value,
                         Dense dense) {
    return define("padded", read_or(value, image, dense, x - left, y - top));
}

} // namespace sylvite::algorithm
