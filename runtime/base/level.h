// What a kernel is built for: a sylvite_simd level of the CPU, or a kind of device.
#pragma once

#include "sylvite/core.h"

namespace sylvite {

constexpr int kCudaLevel = SYLVITE_SIMD_AVX512 + 1;
constexpr int kOpenClLevel = kCudaLevel + 1;
constexpr int kLevelCount = kOpenClLevel + 1;

constexpr bool is_device_level(int level) {
    return level >= kCudaLevel;
}

} // namespace sylvite
