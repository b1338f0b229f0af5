#include "runtime/core/buffer.h"

#include "runtime/base/error.h"

namespace sylvite {

void require_fits_kernel(int64_t stride) {
    require_supported(fits_kernel(stride),
                      "one step along an axis spans {} elements, but the limit is {}", stride,
                      INT32_MAX);
}

Buffer::Buffer(void *data, ElementType type, std::initializer_list<Axis> axes) {
    const DLDataType dtype = dtype_of(type);
    buffer_.host = static_cast<uint8_t *>(data);
    // DLPack and Halide number signed, unsigned and float types alike.
    buffer_.type = halide_type_t(static_cast<halide_type_code_t>(dtype.code), dtype.bits);
    for (const Axis &axis : axes) {
        // An axis of extent 1 meets any kernel's wish for a dense one.
        const int64_t stride = axis.extent == 1 ? 1 : axis.stride;
        require_fits_kernel(stride);
        dimensions_[buffer_.dimensions++] = {0, static_cast<int32_t>(axis.extent),
                                             static_cast<int32_t>(stride)};
    }
}

} // namespace sylvite
