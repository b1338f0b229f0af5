// Erosion and dilation take the minimum or maximum of a rectangle. Images must be safe to
// over-read.
#pragma once

#include "generators/algorithms/fold.h"
#include "generators/algorithms/scanned_window.h"
#include "generators/algorithms/stencil.h"

namespace sylvite::algorithm {

inline Reduction extreme(Type type, bool is_greatest) {
    return {is_greatest ? greater_of : lesser_of, is_greatest ? type.min() : type.max(), true};
}

// This version has stages that fuse with others.
inline Func window_extreme(const Image &image, const Rectangle &window, const Reduction &of) {
    const Func source =
        with_border(image, {static_cast<int>(Border::constant), 0, window.pixel}, of.identity);
    return folded_window(source, window, of);
}

// This version uses van Herk's method. `image` must repeat its first and last rows.
inline ScannedWindow scanned_extreme(const Image &image, const Rectangle &window,
                                     const Reduction &of) {
    const Func source =
        define("bordered", select(is_within(x, image.width), likely(image.here()), of.identity));
    return scanned_window(
        source, image,
        Rectangle::centred(min(-window.across.first, image.width / window.pixel - 1),
                           min(-window.down.first, image.height - 1), window.pixel),
        of);
}

} // namespace sylvite::algorithm
