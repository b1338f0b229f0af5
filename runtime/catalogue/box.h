#pragma once

namespace sylvite {

// Up to here 32-bit arithmetic rounds every mean of u8 correctly.
constexpr int kSmallBoxRadius = 50;
// Up to here adding every tap is the faster.
constexpr int kTinyBoxRadius = 4;

} // namespace sylvite
