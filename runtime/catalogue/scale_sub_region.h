// Reading the table of regions.
#pragma once

#include "runtime/core/view.h"

namespace sylvite {

using Region = std::array<double, 6>;

inline Region region_at(const View &regions, int64_t image) {
    Region region{};
    for (int i = 0; i < std::ssize(region); ++i) {
        const int64_t offset = image * regions.axes[0].stride + i * regions.axes[1].stride;
        region.at(i) = decode(regions.data + offset * size_of(regions.type), regions.type);
    }
    return region;
}

inline bool is_empty(const Region &region) {
    return region[0] > region[1] || region[2] > region[3] || region[4] > region[5];
}

} // namespace sylvite
