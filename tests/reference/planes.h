// The arrays of the reference loops: doubles indexed (n, c, y, x).
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace reference {

struct Planes {
    int n = 0, c = 0, h = 0, w = 0;
    std::vector<double> values;

    Planes() = default;
    Planes(int n, int c, int h, int w)
        : n(n), c(c), h(h), w(w), values(static_cast<size_t>(n) * c * h * w) {}

    [[nodiscard]] bool has(int y, int x) const { return y >= 0 && y < h && x >= 0 && x < w; }
    [[nodiscard]] size_t index(int in, int ic, int y, int x) const {
        return ((static_cast<size_t>(in) * c + ic) * h + y) * w + x;
    }
    double &operator()(int in, int ic, int y, int x) { return values.at(index(in, ic, y, x)); }
    double operator()(int in, int ic, int y, int x) const { return values.at(index(in, ic, y, x)); }

    template <typename Visit>
    void each(const Visit &visit) const {
        for (int in = 0; in < n; ++in) {
            for (int ic = 0; ic < c; ++ic) {
                for (int y = 0; y < h; ++y) {
                    for (int x = 0; x < w; ++x) {
                        visit(in, ic, y, x);
                    }
                }
            }
        }
    }
};

template <typename Value>
Planes tabulate(int n, int c, int h, int w, const Value &value) {
    Planes result(n, c, h, w);
    result.each([&](int in, int ic, int y, int x) { result(in, ic, y, x) = value(in, ic, y, x); });
    return result;
}

template <typename Value>
Planes tabulate(const Planes &like, const Value &value) {
    return tabulate(like.n, like.c, like.h, like.w, value);
}

} // namespace reference
