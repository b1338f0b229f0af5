// What can be said of symbolic sizes before the call, given that each free one is from 0 to the
// limit on an extent.
#pragma once

#include "runtime/base/size.h"

#include <map>
#include <vector>

namespace sylvite::language {

// The numbers from `low` to `high`, with both ends.
struct Range {
    double low = 0, high = 0;

    [[nodiscard]] double width() const { return high - low; }
    [[nodiscard]] double magnitude() const { return std::max(-low, high); }
    [[nodiscard]] bool is_within(const Range &other) const {
        return low >= other.low && high <= other.high;
    }
};

constexpr Range kInt32Range{-0x1p31, 0x1p31 - 1};

Range operator+(const Range &a, const Range &b);
Range operator*(const Range &a, const Range &b);
Range hull(const Range &a, const Range &b);
// The range of a quotient that rounds down, and that is 0 for a divisor of 0.
Range floored_quotient(const Range &a, const Range &b);

// Each size is relaxed to a linear function of simpler ones, with a range for what rounding adds.
// Terms can then cancel, so that 2 * ((h + 1) / 2) - h is known to be 0 or 1.
class SizeBounds {
public:
    Range of(const Size &size);

private:
    struct Relaxed {
        std::map<int64_t, double> weights{}; // By the index of each symbol.
        Range rest{};
    };

    [[nodiscard]] Range range_of(const Relaxed &relaxed) const;
    void add(const Symbol &symbol);

    // These have an entry for each symbol so far.
    std::vector<Relaxed> relaxed_;
    std::vector<Range> ranges_;
};

} // namespace sylvite::language
