// Running sums along flat rows, in a form that needs no shuffles.
//
// A running sum is the sum of the last 16 pixels plus the running sum 16 pixels back. The first
// comes from two passes of 4 taps, and the second is a whole vector away.
#pragma once

#include "generators/ops/fold.h"

namespace sylvite::algorithm {

enum class Direction : int8_t { forward = 1, backward = -1 };

struct RowScan {
    static constexpr int kChunk = 16;

    Expr has_wide_pixels; // Then the previous pixel is itself a vector away.
    Func four;
    Func sums;
    RDom chunks; // Lane, then chunk, of the update of `sums`.
};

// Scans the first axis of `source` from 0 to length - 1. `source` must be zero behind the start,
// and its type must hold the sum of 16 values.
inline RowScan row_scan(const std::string &name, const Func &source, Type type, const Expr &length,
                        const Expr &pixel, Direction direction) {
    constexpr int kChunk = RowScan::kChunk;
    const std::vector<Var> axes = source.args();
    const auto at = [&](const Func &func, const Expr &position) {
        std::vector<Expr> place(axes.begin(), axes.end());
        place[0] = position;
        return func(place);
    };
    const int sign = static_cast<int>(direction);
    RowScan s{pixel >= kChunk};
    const Expr spacing = select(s.has_wide_pixels, 0, sign * pixel);
    const auto four_of = [&](const Func &func, const Expr &step) {
        return (at(func, axes[0]) + at(func, axes[0] - step)) +
               (at(func, axes[0] - 2 * step) + at(func, axes[0] - 3 * step));
    };
    s.four = Func(name + "_four");
    s.four(axes) = four_of(source, spacing);
    s.sums = Func(name);
    s.sums(axes) =
        cast(type, select(s.has_wide_pixels, source(axes), four_of(s.four, 4 * spacing)));

    const Expr hop = select(s.has_wide_pixels, 1, kChunk) * pixel;
    s.chunks = RDom(0, kChunk, 0, ceil_div(max(length - hop, 0), kChunk), name + "_chunk");
    const Expr position = direction == Direction::forward
                              ? hop + s.chunks.y * kChunk + s.chunks.x
                              : length - hop - (s.chunks.y + 1) * kChunk + s.chunks.x;
    at(s.sums, position) += at(s.sums, position - sign * hop);
    return s;
}

} // namespace sylvite::algorithm
