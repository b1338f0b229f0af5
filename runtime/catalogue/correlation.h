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

// What the fields are called as derived parameters: for columns, then for rows.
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
    // The volume has a position for each stride, once this many pixels are taken off the image.
    int64_t lost_columns = 0, lost_rows = 0;
    int64_t groups = 1;
    bool averages = true;     // Over the patch and a group's channels. Otherwise it sums.
    bool is_mirrored = false; // The volume lists column offsets from right to left.
    int64_t gain = 1;         // Every result is multiplied by it.
};

bool has_patches(const CorrelationVariant &variant);
bool is_strided(const CorrelationVariant &variant);
// Patches have no holes and strides are short, so most products of single pixels are used.
bool is_compact(const CorrelationVariant &variant);
// Single pixels are read, and offsets are whole strides, so the pixels between are never read.
bool is_on_a_lattice(const CorrelationVariant &variant);

enum class CorrelationPass : uint8_t {
    forward,
    backward,
    spread_backward, // It is given dy spread over the pixels, as the gradient of a mean spreads it.
};

struct ImageType;

// `image` is the type of a feature map.
Traits correlation_traits(const CorrelationVariant &variant, const ImageType &image,
                          const ImageType &volume, CorrelationPass pass);

} // namespace sylvite
