// Planes with rows so short that a kernel would spend its time between them.
#pragma once

#include "runtime/core/image_view.h"

namespace sylvite {

// Such a kernel tabulates each position of a plane, which pays only if several planes share it.
inline bool has_small_planes(const ImageView &image) {
    return image.x.stride == 1 && image.y.stride == image.x.extent && image.x.extent <= 128 &&
           image.x.extent * image.y.extent <= 8192 && image.c.extent * image.n.extent >= 16;
}

// Each plane becomes one row, and y counts channels.
inline ImageView planes_as_rows(const ImageView &image) {
    return {image.data, image.type, {image.x.extent * image.y.extent, 1}, image.c, {}, image.n};
}

} // namespace sylvite
