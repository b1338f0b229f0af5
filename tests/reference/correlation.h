// Correlation, straight from its definition.
#pragma once

#include "tests/reference/planes.h"

#include <string_view>

namespace reference {

// Tap t of position p reads a at origin + p * stride + t * tap_step, and b an offset further on.
struct Sweep {
    int positions, origin, stride, taps, tap_step, first_offset, offset_step, offsets;
};

inline Sweep flownet_sweep(int size, int kernel, int reach, int stride, int step, int pad,
                           std::string_view compat) {
    const int half = (kernel - 1) / 2;
    const int centre = compat == "tfa_cpu"    ? reach + half - pad * stride
                       : compat == "flownet2" ? reach - pad
                                              : reach + half - pad;
    const int room = size + 2 * pad - 2 * reach - (kernel - 1);
    const int radius = reach / step;
    return {(room + stride - 1) / stride,
            centre - half,
            stride,
            kernel,
            1,
            -radius * step,
            step,
            2 * radius + 1};
}

struct Correlated {
    Planes volume, da, db;
};

// With an empty `dy` the gradients are zero.
inline Correlated correlate(const Planes &a, const Planes &b, const Planes &dy, const Sweep &rows,
                            const Sweep &columns, int groups, double scale) {
    const int offsets = rows.offsets * columns.offsets;
    Correlated out{{a.n, groups * offsets, rows.positions, columns.positions},
                   {a.n, a.c, a.h, a.w},
                   {a.n, a.c, a.h, a.w}};
    out.volume.each([&](int n, int k, int y, int x) {
        const double weight = dy.values.empty() ? 0 : dy(n, k, y, x) * scale;
        for (int tap = 0; tap < rows.taps * columns.taps; ++tap) {
            const int ay = rows.origin + y * rows.stride + tap / columns.taps * rows.tap_step;
            const int ax =
                columns.origin + x * columns.stride + tap % columns.taps * columns.tap_step;
            const int by =
                ay + rows.first_offset + k % offsets / columns.offsets * rows.offset_step;
            const int bx = ax + columns.first_offset + k % columns.offsets * columns.offset_step;
            if (!a.has(ay, ax) || !b.has(by, bx)) {
                continue;
            }
            for (int i = 0; i < a.c / groups; ++i) {
                const int c = k / offsets * (a.c / groups) + i;
                out.volume(n, k, y, x) += scale * a(n, c, ay, ax) * b(n, c, by, bx);
                out.da(n, c, ay, ax) += weight * b(n, c, by, bx);
                out.db(n, c, by, bx) += weight * a(n, c, ay, ax);
            }
        }
    });
    return out;
}

} // namespace reference
