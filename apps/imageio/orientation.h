// The eight ways, numbered as in EXIF, in which a picture may be stored turned or mirrored.
#pragma once

#include "sylvite/tensor.hpp"

namespace sylvite::io {

inline bool is_transposed(int orientation) {
    return orientation >= 5;
}

// Whether the stored rows (axis 0) or columns (axis 1) are in the reverse of their upright order.
inline bool is_reversed(int orientation, int axis) {
    return axis == 0 ? orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7
                     : orientation == 2 || orientation == 3 || orientation >= 7;
}

// `stored` is [h, w, c] on the host, in C order, and so is the result.
Tensor upright(const Tensor &stored, int orientation, sylvite_context *context);

} // namespace sylvite::io
