#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

constexpr std::array kLumaWeights{0.299, 0.587, 0.114};

// Returns the BT.601 brightness of an RGB image at (column, row), unrounded.
inline Expr luma(const Image &image, const Expr &column, const Expr &row) {
    const Type real = real_type(image.type());
    Expr sum = constant(real, 0);
    for (int channel = 0; channel < 3; ++channel) {
        sum += constant(real, kLumaWeights.at(channel)) *
               cast(real, image.at(column, row, channel, n));
    }
    return sum;
}

inline Func gray(const Image &image) {
    const Expr brightness = luma(image, x, y);
    return define("gray", image.type().is_float() ? brightness : rounded(image.type(), brightness));
}

} // namespace sylvite::algorithm
