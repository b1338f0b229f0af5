#pragma once

#include <cstdint>

namespace sylvite {

enum class ResizeMethod : uint8_t { bilinear, nearest, bicubic, lanczos, area, nearest_floor };

// Up to this many taps, a sum in f32 is off by less than 0.2 of a step of u16. Longer ones are f64.
constexpr int kMostTapsInF32 = 128;
// The same for less than 0.01 of a step of u8.
constexpr int kMostByteTapsInF32 = 1024;

} // namespace sylvite
