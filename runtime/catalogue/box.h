#pragma once

namespace sylvite {

// Up to here 32-bit arithmetic rounds every mean of u8 correctly.
constexpr int kSmallBoxRadius = 50;
// Up to here a window of u8 sums within 16 bits.
constexpr int kShortSumRadius = 7;

} // namespace sylvite
