// RAFT-Stereo's lookup, straight from its definition.
#pragma once

#include "tests/reference/planes.h"

#include <cmath>
#include <utility>

namespace reference {

// Returns the samples, and the gradient for the volume.
inline std::pair<Planes, Planes> look_up_in_rows(const Planes &volume, const Planes &coords,
                                                 const Planes &dy, int radius) {
    const int samples = 2 * radius + 1;
    Planes found(dy.n, dy.c, dy.h, dy.w);
    Planes dx(volume.n, volume.c, volume.h, volume.w);
    dy.each([&](int n, int k, int y, int x) {
        const int run = 1 << (k / samples);
        const double place = coords(n, 0, y, x) / run + k % samples - radius;
        if (!std::isfinite(place)) {
            found(n, k, y, x) = NAN;
            return;
        }
        for (int c = 0; c < volume.c / run * run; ++c) {
            const int cell = c / run;
            const double weight = std::fmax(1 - std::abs(place - cell), 0) / run;
            found(n, k, y, x) += weight * volume(n, c, y, x);
            dx(n, c, y, x) += weight * dy(n, k, y, x);
        }
    });
    return {found, dx};
}

} // namespace reference
