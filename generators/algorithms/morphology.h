// The least or greatest sample of a rectangle. Images are endless.
#pragma once

#include "generators/algorithms/fold.h"
#include "generators/algorithms/scanned_window.h"
#include "generators/algorithms/stencil.h"

namespace sylvite::algorithm {

inline Reduction extreme(Type type, bool is_greatest) {
    return {is_greatest ? greater_of : lesser_of, is_greatest ? type.min() : type.max(), true};
}

// In stages that fuse with others.
inline Func window_extreme(const Image &image, const Rectangle &window, const Reduction &of) {
    const Func source =
        with_border(image, {static_cast<int>(Border::constant), 0, window.pixel}, of.identity);
    return folded_window(source, window, of);
}

// `image` repeats its first and last rows.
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
