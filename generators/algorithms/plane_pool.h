// This pools with a centred window and a stride of 1, for planes so small that a whole plane is
// treated as one row, and y counts planes. An average may round differently from that of pool.h.
#pragma once

#include "generators/algorithms/pool_passes.h"

namespace sylvite::algorithm {

struct PlanePool {
    std::vector<Func> stages; // These are stored for one plane at a time.
    std::vector<Func> tables; // These lookup tables have an entry for each position in a plane.
    Func result;
};

// `read` gives the sample at a position in the plane, or the identity outside it.
template <typename Read>
PlanePool plane_pool(const Expr &width, int radius, const PoolReduction &reduction,
                     const Read &read) {
    const auto over_offsets = [&](const auto &tap) {
        return reduction.of(2 * radius + 1, [&](int index) -> Expr { return tap(index - radius); });
    };
    Func column("column");
    column(x) = x % width;
    const Func down =
        define("pool_down", over_offsets([&](int offset) { return read(x + offset * width); }));
    const Expr across = over_offsets([&](int offset) -> Expr {
        Expr tap = down(x + offset, y, c, n);
        if (offset == 0) {
            return tap;
        }
        return select(offset < 0 ? column(x) >= -offset : column(x) < width - offset, tap,
                      reduction.identity(down.type()));
    });
    return {{down}, {column}, define("pool_across", across)};
}

inline Expr read_plane(const Image &planes, const Expr &position, const Expr &outside) {
    return read_within(position, planes.width, outside, true,
                       [&](const Expr &at) -> Expr { return planes.at(at, y, c, n); });
}

// Returns the number of taps that the average at each position divides by.
inline Func plane_tap_count(const Image &planes, const Expr &width, int radius,
                            const Expr &count_padding) {
    const auto taps = [&](const Expr &position, const Expr &size) {
        return select(count_padding, 2 * radius + 1,
                      max(min(position, radius) + min(size - 1 - position, radius) + 1, 1));
    };
    Func count("tap_count");
    count(x) = cast(planes.type(), taps(x % width, width) * taps(x / width, planes.width / width));
    return count;
}

inline PlanePool plane_max_pool(const Image &planes, const Expr &width, int radius) {
    return plane_pool(width, radius, {Pooling::max},
                      [&](const Expr &at) { return read_plane(planes, at, planes.type().min()); });
}

inline PlanePool plane_avg_pool(const Image &planes, const Expr &width, int radius,
                                const Expr &count_padding) {
    PlanePool s = plane_pool(width, radius, {Pooling::average}, [&](const Expr &at) {
        return read_plane(planes, at, constant(planes.type(), 0));
    });
    const Func count = plane_tap_count(planes, width, radius, count_padding);
    s.tables.push_back(count);
    s.result = define("avg_pool", s.result(x, y, c, n) / count(x));
    return s;
}

// A centred window is its own mirror image, so the adjoint divides first and then takes the same
// sums.
inline PlanePool plane_avg_pool_grad(const Image &dy, const Expr &width, int radius,
                                     const Expr &count_padding) {
    const Func count = plane_tap_count(dy, width, radius, count_padding);
    const Func share = define("share", read_plane(dy, x, constant(dy.type(), 0)) / count(x));
    PlanePool s = plane_pool(width, radius, {Pooling::average},
                             [&](const Expr &at) -> Expr { return share(at, y, c, n); });
    s.stages.push_back(share);
    s.tables.push_back(count);
    return s;
}

} // namespace sylvite::algorithm
