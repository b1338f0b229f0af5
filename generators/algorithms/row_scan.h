// A prefix sum along flat rows is S(p) = S(p - 1) + source(p), in which each pixel waits for the
// last.
//
// Here it is S(p) = S(p - 16) + the sum of the last 16 pixels, which vectorises with no shuffles.
// The first term is a whole vector away, and the second comes from two passes of 4 taps.
#pragma once

#include "generators/algorithms/fold.h"

namespace sylvite::algorithm {

enum class Direction : int8_t { forward = 1, backward = -1 };

struct RowScan {
    static constexpr int kChunk = 16;

    Expr pixel;
    Expr has_wide_pixels; // With such pixels, the previous one is itself a vector away.
    Func four;
    Func sums;
    // The updates of `sums` run over these. One writes zeros behind the start, and the other counts
    // lanes and then chunks.
    RDom lead_in, chunks;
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
    RowScan s{pixel, pixel >= kChunk};
    const Expr spacing = select(s.has_wide_pixels, 0, sign * pixel);
    const auto four_of = [&](const Func &func, const Expr &position, const Expr &step) {
        return (at(func, position) + at(func, position - step)) +
               (at(func, position - 2 * step) + at(func, position - 3 * step));
    };
    s.four = Func(name + "_four");
    s.four(axes) = four_of(source, axes[0], spacing);
    s.sums = Func(name);
    s.sums(axes) = Halide::undef(type);
    const Expr hop = select(s.has_wide_pixels, 1, kChunk) * pixel;
    const auto chunks_over = [&](const Expr &count, const std::string &suffix) {
        return RDom(0, kChunk, 0, ceil_div(count, kChunk), name + suffix);
    };
    const auto position_in = [&](const RDom &chunks, const Expr &first) {
        const Expr chunk = (first + chunks.y) * kChunk;
        return (direction == Direction::forward ? chunk : length - kChunk - chunk) + chunks.x;
    };
    s.lead_in = chunks_over(hop, "_lead_in");
    at(s.sums, position_in(s.lead_in, -ceil_div(hop, kChunk))) = ir::make_zero(type);
    s.chunks = chunks_over(length, "_chunk");
    const Expr position = position_in(s.chunks, 0);
    const Expr recent =
        select(s.has_wide_pixels, at(source, position), four_of(s.four, position, 4 * spacing));
    at(s.sums, position) = at(s.sums, position - sign * hop) + cast(type, recent);
    return s;
}

} // namespace sylvite::algorithm
