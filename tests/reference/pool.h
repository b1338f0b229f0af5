// Pooling, window by window.
#pragma once

#include "tests/reference/planes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

namespace reference {

struct PoolAxis {
    int size, kernel, stride, dilation, before, after;
    bool ceil_mode;

    [[nodiscard]] int span() const { return (kernel - 1) * dilation + 1; }
    [[nodiscard]] int at(int window, int tap) const {
        return window * stride + tap * dilation - before;
    }

    void pad_by(const std::string &rule) {
        const int need = std::max(((size + stride - 1) / stride - 1) * stride + span() - size, 0);
        const int total = rule == "valid" ? 0 : rule == "centered" ? span() - 1 : need;
        before = rule == "same_lower" ? total - total / 2 : total / 2;
        after = total - before;
    }

    [[nodiscard]] int windows() const {
        const double steps = 1.0 * (size + before + after - span()) / stride;
        const int count = static_cast<int>(ceil_mode ? std::ceil(steps) : std::floor(steps)) + 1;
        return ceil_mode && at(count - 1, 0) >= size ? count - 1 : count;
    }

    [[nodiscard]] int taps_within(int window, int first, int end) const {
        int count = 0;
        for (int tap = 0; tap < kernel; ++tap) {
            count += at(window, tap) >= first && at(window, tap) < end ? 1 : 0;
        }
        return count;
    }

    [[nodiscard]] bool is_valid() const {
        bool valid = windows() >= 1;
        for (int window = 0; window < windows(); ++window) {
            valid = valid && taps_within(window, 0, size) > 0;
        }
        return valid;
    }
};

struct Pooled {
    Planes y, dx;
};

template <typename Visit>
void each_tap(const Planes &x, const PoolAxis &rows, const PoolAxis &columns, int i, int j,
              const Visit &visit) {
    for (int u = 0; u < rows.kernel; ++u) {
        for (int v = 0; v < columns.kernel; ++v) {
            if (x.has(rows.at(i, u), columns.at(j, v))) {
                visit(rows.at(i, u), columns.at(j, v));
            }
        }
    }
}

inline Pooled max_pool(const Planes &x, const Planes &dy, const PoolAxis &rows,
                       const PoolAxis &columns) {
    Pooled out{dy, {x.n, x.c, x.h, x.w}};
    dy.each([&](int n, int c, int i, int j) {
        size_t winner = SIZE_MAX;
        each_tap(x, rows, columns, i, j, [&](int row, int column) {
            const double value = x(n, c, row, column);
            if (winner == SIZE_MAX || value > x.values[winner] || std::isnan(value)) {
                winner = x.index(n, c, row, column);
            }
        });
        out.y(n, c, i, j) = x.values.at(winner);
        out.dx.values.at(winner) += dy(n, c, i, j);
    });
    return out;
}

inline Pooled avg_pool(const Planes &x, const Planes &dy, const PoolAxis &rows,
                       const PoolAxis &columns, bool count_padding) {
    const auto count = [&](const PoolAxis &axis, int window) {
        return count_padding ? axis.taps_within(window, -axis.before, axis.size + axis.after)
                             : axis.taps_within(window, 0, axis.size);
    };
    Pooled out{{dy.n, dy.c, dy.h, dy.w}, {x.n, x.c, x.h, x.w}};
    dy.each([&](int n, int c, int i, int j) {
        const int divisor = count(rows, i) * count(columns, j);
        each_tap(x, rows, columns, i, j, [&](int row, int column) {
            out.y(n, c, i, j) += x(n, c, row, column) / divisor;
            out.dx(n, c, row, column) += dy(n, c, i, j) / divisor;
        });
    });
    return out;
}

} // namespace reference
