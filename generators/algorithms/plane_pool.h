// This pools with a centred window and a stride of 1, for planes so small that a whole plane is
// treated as one row, and y counts planes. An average may round differently from that of pool.h.
#pragma once

#include "generators/algorithms/pool.h"

namespace sylvite::algorithm {

struct PlanePool {
    Func down;
    std::vector<Func> tables; // These lookup tables have an entry for each position in a plane.
    Func result;
};

template <typename Combine>
PlanePool plane_pool(const Image &planes, const Expr &width, int radius, const Expr &identity,
                     const Combine &combine) {
    const auto over_offsets = [&](const auto &read) {
        Expr total = read(-radius);
        for (int offset = 1 - radius; offset <= radius; ++offset) {
            total = combine(total, read(offset));
        }
        return total;
    };
    Func column("column");
    column(x) = x % width;
    const Func down = define(
        "pool_down", over_offsets([&](int offset) {
            return read_within(x + offset * width, planes.width, identity, true,
                               [&](const Expr &at) -> Expr { return planes.at(at, y, c, n); });
        }));
    const Expr across = over_offsets([&](int offset) -> Expr {
        Expr tap = down(x + offset, y, c, n);
        if (offset == 0) {
            return tap;
        }
        return select(offset < 0 ? column(x) >= -offset : column(x) < width - offset, tap,
                      identity);
    });
    return {down, {column}, define("pool_across", across)};
}

inline PlanePool plane_max_pool(const Image &planes, const Expr &width, int radius) {
    return plane_pool(planes, width, radius, planes.type().min(), greater_loaded);
}

inline PlanePool plane_avg_pool(const Image &planes, const Expr &width, int radius,
                                const Expr &count_padding) {
    PlanePool s = plane_pool(planes, width, radius, constant(planes.type(), 0), std::plus<Expr>());
    const auto taps = [&](const Expr &position, const Expr &size) {
        return select(count_padding, 2 * radius + 1,
                      min(position, radius) + min(size - 1 - position, radius) + 1);
    };
    Func count("tap_count");
    count(x) = cast(planes.type(), taps(x % width, width) * taps(x / width, planes.width / width));
    s.tables.push_back(count);
    s.result = define("avg_pool", s.result(x, y, c, n) / count(x));
    return s;
}

} // namespace sylvite::algorithm
