// These decide which device a call runs on, and move tensors there and back.
#pragma once

#include "runtime/core/call.h"

namespace sylvite {

// A call runs on the context's device, or if that is the CPU, on the one that holds any of the
// tensors.
class DeviceChoice {
public:
    explicit DeviceChoice(const sylvite_context *context)
        : device_(sylvite_context_device(context)) {}

    // Refuses a tensor on another device.
    void add(const View &view, std::string_view name);

    [[nodiscard]] DLDevice device() const { return device_; }

private:
    DLDevice device_;
};

// Refuses a device's tensor that its kernels cannot use where it is.
void require_usable(const Call &call, const View &view, std::string_view name);

// Returns `view`, moved to `memory` that the call has borrowed.
View placed_in(const Call &call, std::byte *memory, View view);

// Copies between tensors of one type and shape. One on a device must be in C order.
void transfer(const Call &call, const View &from, const View &to);

// A tensor on a device must be in C order.
void fill_with_zeros(const Call &call, const View &to);

// Copies a device's tensor into the call's scratch, with the same strides.
View duplicate(Call &call, const View &view);

} // namespace sylvite
