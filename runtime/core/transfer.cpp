#include "runtime/core/transfer.h"

#include "runtime/base/error.h"

#include <cstring>

namespace sylvite {
namespace {

void copy_elements(const View &from, const View &to, int axis = 0, int64_t at_from = 0,
                   int64_t at_to = 0) {
    const int64_t size = size_of(from.type);
    const bool is_run =
        axis == from.rank - 1 && from.axes[axis].stride == 1 && to.axes[axis].stride == 1;
    if (axis == from.rank || is_run) {
        std::memcpy(to.data + at_to * size, from.data + at_from * size,
                    size * (is_run ? from.axes[axis].extent : 1));
        return;
    }
    for (int64_t i = 0; i < from.axes[axis].extent; ++i) {
        copy_elements(from, to, axis + 1, at_from + i * from.axes[axis].stride,
                      at_to + i * to.axes[axis].stride);
    }
}

// A stretch runs from the lowest byte of a device's tensor to its highest.
struct Stretch {
    DeviceAddress first;
    size_t bytes;
};

Stretch stretch_of(const View &view) {
    const int64_t size = size_of(view.type);
    Stretch stretch{{view.allocation, view.data - view.allocation}, static_cast<size_t>(size)};
    for (const Axis &axis : view.used_axes()) {
        stretch.first.offset += std::min<int64_t>(axis.stride, 0) * (axis.extent - 1) * size;
        stretch.bytes += std::abs(axis.stride) * (axis.extent - 1) * size;
    }
    return stretch;
}

} // namespace

void DeviceChoice::add(const View &view, std::string_view name) {
    if (!is_host(view.device)) {
        require(is_host(device_) || same_device(device_, view.device),
                "{} is on {}, but the call is on {}", name, name_of(view.device), name_of(device_));
        device_ = view.device;
    }
}

void require_usable(const Call &call, const View &view, std::string_view name) {
    if (is_host(view.device) || view.elements() == 0) {
        return;
    }
    require_supported(reinterpret_cast<uintptr_t>(view.data) % size_of(view.type) == 0,
                      "{} is on a device, and so must be aligned to its elements", name);
    for (const Axis &axis : view.used_axes()) {
        require_fits_kernel(axis.stride);
    }
    const auto [first, bytes] = stretch_of(view);
    call.queue().require_usable(first, bytes, name);
}

View placed_in(const Call &call, std::byte *memory, View view) {
    view.data = memory;
    view.device = call.device();
    view.allocation = call.is_on_device() ? memory : nullptr;
    return view;
}

void transfer(const Call &call, const View &from, const View &to) {
    if (from.elements() == 0) {
        return;
    }
    if (is_host(from.device) && is_host(to.device)) {
        copy_elements(from, to);
    } else if (!from.is_in_c_order() || !to.is_in_c_order()) {
        const ScratchMemory memory = call.borrow_on_host(from.bytes());
        View packed = from.in_c_order();
        packed.data = memory.get();
        if (is_host(from.device)) {
            copy_elements(from, packed);
            call.queue().upload(packed.data, stretch_of(to).first, from.bytes());
        } else {
            call.queue().download(stretch_of(from).first, packed.data, from.bytes());
            copy_elements(packed, to);
        }
    } else if (is_host(from.device)) {
        call.queue().upload(from.data, stretch_of(to).first, from.bytes());
    } else if (is_host(to.device)) {
        call.queue().download(stretch_of(from).first, to.data, from.bytes());
    } else {
        call.queue().copy(stretch_of(from).first, stretch_of(to).first, from.bytes());
    }
}

void fill_with_zeros(const Call &call, const View &to) {
    if (!is_host(to.device) && to.elements() > 0) {
        call.queue().fill_with_zeros(stretch_of(to).first, to.bytes());
        return;
    }
    uint64_t zero = 0;
    View zeros = to.in_c_order();
    zeros.data = reinterpret_cast<std::byte *>(&zero);
    for (Axis &axis : zeros.axes) {
        axis.stride = 0;
    }
    transfer(call, zeros, to);
}

View duplicate(Call &call, const View &view) {
    const auto [first, bytes] = stretch_of(view);
    View copy = placed_in(call, call.scratch(bytes), view);
    call.queue().copy(first, {copy.allocation}, bytes);
    copy.data += view.data - view.allocation - first.offset;
    return copy;
}

} // namespace sylvite
