#pragma once

namespace sylvite {

// Each thread of the peak kernel keeps this many independent sums, for this many FMAs each.
constexpr int kPeakSums = 8;
constexpr int kPeakSteps = 4096;

} // namespace sylvite
