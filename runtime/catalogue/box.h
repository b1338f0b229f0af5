#pragma once

#include <algorithm>

namespace sylvite {

// Up to here 32-bit arithmetic rounds every mean of u8 correctly.
constexpr int kSmallBoxRadius = 50;
// Up to here a window of u8 sums within 16 bits.
constexpr int kShortSumRadius = 7;

// A box of this side is scanned in blocks of so many rows, and floats round by their place in one.
// Each block reads a whole window more than its own rows, but short blocks keep more threads busy.
template <typename Integer>
Integer scanned_block_rows(const Integer &side) {
    using std::max;
    using std::min;
    return min(side, max(side / 3, Integer(96)));
}

} // namespace sylvite
