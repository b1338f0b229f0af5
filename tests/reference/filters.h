// Image filters, pixel by pixel. Results are unrounded.
#pragma once

#include "tests/reference/planes.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace reference {

inline int inside(int position, int size, const std::string &border) {
    if (border == "replicate" || size == 1) {
        return std::clamp(position, 0, size - 1);
    }
    while (position < 0 || position >= size) {
        if (border == "wrap") {
            position += position < 0 ? size : -size;
        } else {
            position = position < 0 ? -position : 2 * size - 2 - position;
        }
    }
    return position;
}

inline double sample(const Planes &image, int n, int c, int y, int x, const std::string &border) {
    if (image.has(y, x)) {
        return image(n, c, y, x);
    }
    return border == "constant"
               ? 0
               : image(n, c, inside(y, image.h, border), inside(x, image.w, border));
}

inline Planes box_blur(const Planes &image, int radius, const std::string &border) {
    const auto sum_along = [&](const Planes &source, int down, int across) {
        return tabulate(source, [&](int n, int c, int y, int x) {
            double sum = 0;
            for (int i = -radius; i <= radius; ++i) {
                sum += sample(source, n, c, y + i * down, x + i * across, border);
            }
            return sum / (2 * radius + 1);
        });
    };
    return sum_along(sum_along(image, 1, 0), 0, 1);
}

inline Planes sauvola_threshold(const Planes &image, int radius, double k, double white) {
    const Planes mean = box_blur(image, radius, "reflect");
    const Planes mean_square =
        box_blur(tabulate(image, [&](auto... at) { return image(at...) * image(at...); }), radius,
                 "reflect");
    return tabulate(image, [&](auto... at) {
        const double variance = mean_square(at...) - mean(at...) * mean(at...);
        return mean(at...) * (1 + k * (std::sqrt(std::max(variance, 0.0)) / (white / 2) - 1));
    });
}

inline Planes gray(const Planes &image) {
    return tabulate(image.n, 1, image.h, image.w, [&](int n, int, int y, int x) {
        return image.c < 3 ? image(n, 0, y, x)
                           : 0.299 * image(n, 0, y, x) + 0.587 * image(n, 1, y, x) +
                                 0.114 * image(n, 2, y, x);
    });
}

} // namespace reference
