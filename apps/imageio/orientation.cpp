#include "apps/imageio/orientation.h"

#include "sylvite/operators.hpp"

namespace sylvite::io {

Tensor upright(const Tensor &stored, int orientation, sylvite_context *context) {
    if (orientation == 1) {
        return stored;
    }
    std::vector<int64_t> shape = stored.shape();
    std::vector<int64_t> strides{shape[1] * shape[2], shape[2], 1};
    DLTensor view = stored;
    for (const int axis : {0, 1}) {
        if (is_reversed(orientation, axis)) {
            view.byte_offset += (shape[axis] - 1) * strides[axis] * (view.dtype.bits / 8);
            strides[axis] = -strides[axis];
        }
    }
    if (is_transposed(orientation)) {
        std::swap(shape[0], shape[1]);
        std::swap(strides[0], strides[1]);
    }
    view.shape = shape.data();
    view.strides = strides.data();
    Tensor result(view.dtype, shape);
    crop_into(view, {}, result, context);
    return result;
}

} // namespace sylvite::io
