// RAFT's lookup, straight from its definition.
#pragma once

#include "tests/reference/correlation.h"

#include <cmath>

namespace reference {

// Calls visit(row, column, weight) for each pixel of b in a bilinear sample of a pooled level.
template <typename Visit>
void sample_level(const Planes &b, int side, double column, double row, const Visit &visit) {
    for (int corner = 0; corner < 4; ++corner) {
        const int right = corner % 2;
        const int below = corner / 2;
        const int x = static_cast<int>(std::floor(column)) + right;
        const int y = static_cast<int>(std::floor(row)) + below;
        if (x < 0 || y < 0 || x >= b.w / side || y >= b.h / side) {
            continue;
        }
        const double weight = (1 - std::abs(column - x)) * (1 - std::abs(row - y));
        for (int i = 0; i < side * side; ++i) {
            visit(y * side + i / side, x * side + i % side, weight / (side * side));
        }
    }
}

inline Correlated look_up(const Planes &a, const Planes &b, const Planes &coords, const Planes &dy,
                          int radius) {
    const int samples = 2 * radius + 1;
    Correlated out{{dy.n, dy.c, dy.h, dy.w}, {a.n, a.c, a.h, a.w}, {a.n, a.c, a.h, a.w}};
    dy.each([&](int n, int k, int y, int x) {
        const int side = 1 << (k / (samples * samples));
        const int right = k / samples % samples - radius;
        const int below = k % samples - radius;
        const double column = coords(n, 0, y, x) / side + right;
        const double row = coords(n, 1, y, x) / side + below;
        if (!std::isfinite(column + row)) {
            return;
        }
        sample_level(b, side, column, row, [&](int by, int bx, double weight) {
            weight /= std::sqrt(a.c);
            for (int c = 0; c < a.c; ++c) {
                out.volume(n, k, y, x) += weight * a(n, c, y, x) * b(n, c, by, bx);
                out.da(n, c, y, x) += weight * dy(n, k, y, x) * b(n, c, by, bx);
                out.db(n, c, by, bx) += weight * dy(n, k, y, x) * a(n, c, y, x);
            }
        });
    });
    return out;
}

} // namespace reference
