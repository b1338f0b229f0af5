// A View is a caller's tensor that has been checked.
#pragma once

#include "runtime/base/element_type.h"
#include "runtime/core/device/device.h"

#include <array>
#include <cstddef>
#include <span>

namespace sylvite {

// Kernels count in 32 bits, and need room to add padding and round up to a vector.
constexpr int64_t kMaxExtent = int64_t{1} << 30;

// The stride counts elements.
struct Axis {
    int64_t extent = 1;
    int64_t stride = 0;
};

struct View {
    std::byte *data = nullptr;
    ElementType type = ElementType::u8;
    int rank = 0;
    // The outermost axis comes first. An axis of extent 1 has a stride of 0.
    std::array<Axis, SYLVITE_MAX_RANK> axes;
    DLDevice device = kHost;
    std::byte *allocation = nullptr; // On a device, `data` is counted from this.

    [[nodiscard]] std::span<const Axis> used_axes() const {
        return {axes.data(), static_cast<size_t>(rank)};
    }
    [[nodiscard]] int64_t elements() const {
        int64_t count = 1;
        for (const Axis &axis : used_axes()) {
            count *= axis.extent;
        }
        return count;
    }
    [[nodiscard]] size_t bytes() const { return elements() * size_of(type); }

    // Returns a dense view of the same type and shape, with no data. An extent of 0 becomes 1.
    [[nodiscard]] View in_c_order() const;
    [[nodiscard]] bool is_in_c_order() const;
};

// Refuses a tensor whose type or shape is malformed or past a limit. Reads nothing else of it.
View view_of_shape(const DLTensor *tensor, std::string_view name);

// Completes the view of this tensor's shape. It checks the device, the data pointer and the
// strides, after which no offset can overflow.
void attach_memory(View &view, const DLTensor &tensor, std::string_view name);

inline View view_of(const DLTensor *tensor, std::string_view name) {
    View view = view_of_shape(tensor, name);
    attach_memory(view, *tensor, name);
    return view;
}

} // namespace sylvite
