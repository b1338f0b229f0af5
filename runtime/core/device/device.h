// These name and compare devices.
#pragma once

#include "runtime/base/text.h"
#include "sylvite/core.h"

namespace sylvite {

constexpr DLDevice kHost{kDLCPU, 0};

inline bool is_host(DLDevice device) {
    return device.device_type == kDLCPU;
}

inline bool same_device(DLDevice a, DLDevice b) {
    return a.device_type == b.device_type && a.device_id == b.device_id;
}

// Spells a device as --device takes it.
inline std::string name_of(DLDevice device) {
    return is_host(device) ? "cpu"
                           : message("{}:{}", device.device_type == kDLCUDA ? "cuda" : "opencl",
                                     device.device_id);
}

} // namespace sylvite
