// Where the correlation core reads, which every variant of correlation reduces to.
#pragma once

#include "runtime/ops/description/parameter.h"

#include <numeric>

namespace sylvite {

// Along one axis, tap t of output position p reads `a` at origin + p * stride + t * tap_step. For
// offset d it reads `b` first_offset + d * offset_step further on.
template <typename Number>
struct CorrelationAxis {
    Number origin, stride;
    Number taps, tap_step;
    Number first_offset, offset_step, offsets;
};

// The core steps through b by whole output positions. So offsets are dealt into phases: offset
// phase + m * phases lands m * step positions on from the phase's first.
struct OffsetPhases {
    int64_t phases, step;
};

// Offsets further apart than `longest_step` positions get a phase each.
inline OffsetPhases offset_phases(const CorrelationAxis<int64_t> &axis, int64_t longest_step) {
    const int64_t common = std::gcd(axis.stride, axis.offset_step);
    const OffsetPhases shared{axis.stride / common, axis.offset_step / common};
    return shared.phases < axis.offsets && shared.step <= longest_step
               ? shared
               : OffsetPhases{axis.offsets, 1};
}

// Past this step, a packed row of b is mostly columns that no offset reads.
constexpr int64_t kLongestColumnStep = 16;

// Both axes of `correlation` are alike.
CorrelationAxis<int64_t> correlation_axis(const Arguments &arguments);

} // namespace sylvite
