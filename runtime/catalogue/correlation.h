// Where the correlation core reads, which every variant of correlation reduces to.
#pragma once

#include "runtime/catalogue/description/parameter.h"
#include "runtime/catalogue/description/traits.h"

#include <algorithm>
#include <numeric>

namespace sylvite {

// Along one axis, tap t of output position p reads `a` at origin + p * stride + t * tap_step. For
// offset d it reads `b` first_offset + d * offset_step further on.
template <typename Number>
struct CorrelationAxis {
    Number origin, stride;
    Number taps, tap_step;
    Number first_offset, offset_step, offsets;

    // From the first tap of the first position to the last of the last.
    [[nodiscard]] Number covered(const Number &positions) const {
        return (positions - 1) * stride + (taps - 1) * tap_step + 1;
    }
    [[nodiscard]] std::array<Number, 7> fields() const {
        return {origin, stride, taps, tap_step, first_offset, offset_step, offsets};
    }
};

// What the fields are called as measures: for columns, then for rows.
constexpr std::array<std::array<std::string_view, 2>, 7> kCorrelationFields{
    {{"column_origin", "row_origin"},
     {"column_stride", "row_stride"},
     {"column_taps", "row_taps"},
     {"column_tap_step", "row_tap_step"},
     {"column_first_offset", "row_first_offset"},
     {"column_offset_step", "row_offset_step"},
     {"column_offsets", "row_offsets"}}};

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

// The offsets in the register tile that gets through them soonest. A narrow one waits on its loads.
inline int best_register_tile(int64_t offsets) {
    return std::ranges::min({9, 7, 3}, {}, [&](int64_t across) {
        return (offsets + across - 1) / across * (across + 1);
    });
}

constexpr int kMaxLookupLevels = 8;

struct CorrelationVariant {
    CorrelationAxis<int64_t> columns, rows;
    int64_t groups = 1;
    bool averages = true;     // Over the patch and a group's channels. Otherwise it sums.
    bool is_mirrored = false; // The volume lists column offsets from right to left.
};

CorrelationVariant flownet_variant(const Arguments &arguments);
CorrelationVariant sampler_variant(const Arguments &arguments);
CorrelationVariant stereo_variant(const Arguments &arguments);

} // namespace sylvite
