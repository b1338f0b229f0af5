// Integral images, and the operators that only move or scale elements.
#pragma once

#include "tests/reference/planes.h"

#include <array>

namespace reference {

inline Planes integral_image(const Planes &x, bool squared) {
    Planes y(x.n, x.c, x.h + 1, x.w + 1);
    x.each([&](int n, int c, int i, int j) {
        const double value = x(n, c, i, j);
        y(n, c, i + 1, j + 1) = (squared ? value * value : value) + y(n, c, i, j + 1) +
                                y(n, c, i + 1, j) - y(n, c, i, j);
    });
    return y;
}

inline Planes integral_image_grad(const Planes &dy, bool caffe2) {
    const Planes sums = integral_image(dy, false);
    return tabulate(dy.n, dy.c, dy.h - 1, dy.w - 1, [&](int n, int c, int i, int j) {
        const double corner = sums(n, c, i + 1, j + 1);
        return caffe2 ? corner
                      : sums(n, c, dy.h, dy.w) - sums(n, c, i + 1, dy.w) - sums(n, c, dy.h, j + 1) +
                            corner;
    });
}

// Row n of `regions`' only plane is for image n.
inline Planes scale_sub_region(const Planes &x, const Planes &regions, double value) {
    return tabulate(x, [&](int n, int c, int i, int j) {
        const auto covers = [&](int axis, int position) {
            return regions(0, 0, n, 2 * axis) <= position + 1 &&
                   position + 1 <= regions(0, 0, n, 2 * axis + 1);
        };
        return x(n, c, i, j) * (covers(0, c) && covers(1, i) && covers(2, j) ? value : 1);
    });
}

// Top, bottom, left and right.
using Margins = std::array<int, 4>;

// Negative margins crop.
inline Planes pad(const Planes &x, const Margins &by, double value) {
    return tabulate(x.n, x.c, x.h + by[0] + by[1], x.w + by[2] + by[3],
                    [&](int n, int c, int i, int j) {
                        return x.has(i - by[0], j - by[2]) ? x(n, c, i - by[0], j - by[2]) : value;
                    });
}

inline Planes space_to_batch(const Planes &x, int bh, int bw, const Margins &pads) {
    const Planes padded = pad(x, pads, 0);
    return tabulate(x.n * bh * bw, x.c, padded.h / bh, padded.w / bw,
                    [&](int n, int c, int i, int j) {
                        return padded(n % x.n, c, i * bh + n / x.n / bw, j * bw + n / x.n % bw);
                    });
}

inline Planes batch_to_space(const Planes &x, int bh, int bw, const Margins &crops) {
    const int batch = x.n / (bh * bw);
    const Planes whole = tabulate(batch, x.c, x.h * bh, x.w * bw, [&](int n, int c, int i, int j) {
        return x((i % bh * bw + j % bw) * batch + n, c, i / bh, j / bw);
    });
    return pad(whole, {-crops[0], -crops[1], -crops[2], -crops[3]}, 0);
}

} // namespace reference
