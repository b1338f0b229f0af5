// A Buffer describes memory as a Halide kernel takes it.
#pragma once

#include "runtime/core/view.h"

#include <HalideRuntime.h>

#include <initializer_list>

namespace sylvite {

class Buffer {
public:
    // Axes are innermost first. Refuses a stride that does not fit Halide's 32 bits.
    Buffer(void *data, ElementType type, std::initializer_list<Axis> axes);

    // The pointer is valid while this object stays where it is.
    halide_buffer_t *raw() const {
        buffer_.dim = dimensions_.data();
        return &buffer_;
    }

private:
    mutable halide_buffer_t buffer_{};
    mutable std::array<halide_dimension_t, SYLVITE_MAX_RANK> dimensions_;
};

inline bool fits_kernel(int64_t stride) {
    return std::abs(stride) <= INT32_MAX;
}

void require_fits_kernel(int64_t stride);

} // namespace sylvite
