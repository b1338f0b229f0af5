// These are the gradients of a bilinear warp. The flow's is dy times the slope of the
// interpolation. The image's scatters each dy to the four pixels that it came from, by their
// weights. Images must be safe to over-read.
#pragma once

#include "generators/algorithms/arithmetic.h"
#include "generators/algorithms/fold.h"
#include "generators/algorithms/warp.h"

namespace sylvite::algorithm {

inline Func warp_flow_grad(const Image &image, const Surroundings &at, const Image &upstream) {
    const Expr zero = constant(image.type(), 0);
    return sum_of("flow_grad", {x, y, c, n}, {0, image.channels}, [&](const Expr &channel) {
        const auto value = [&](int right, int below) {
            return neighbour(image, at, right, below, zero, channel);
        };
        const Expr twist = value(1, 1) - value(1, 0) - value(0, 1) + value(0, 0);
        const Expr slope = select(c == 0, value(1, 0) + at.down.fraction * twist,
                                  value(0, 1) + at.across.fraction * twist) -
                           value(0, 0);
        return multiply_no_nan(upstream.at(x, y, channel, n), slope);
    });
}

struct WarpScatter {
    // This holds each neighbour's column and row, and their weights. It is indexed (x, y, tap, n).
    Func places;
    RDom taps; // These are the taps across and down, and then the pixels of dy.
    // In fixed point, these hold the bits of each channel's largest finite magnitude.
    Func column_top, top;
    Func total;
    // In fixed point, this counts the shares that are +infinity, and in its upper half those that
    // are -infinity. NaN counts as both.
    Func infinities;
    RDom infinite_taps;
    Func result;
};

// Fixed point cannot hold a share that is not finite, so those are scattered apart.
inline void count_infinities(WarpScatter &s, const Image &size, const Image &upstream) {
    RDom &taps = s.infinite_taps;
    taps = RDom(0, 2, 0, 2, 0, upstream.width, 0, upstream.height, "infinite_taps");
    const Expr dy = upstream.at(taps.z, taps.w, c, n);
    taps.where(!is_finite_number(dy));
    const Tuple across = s.places(taps.z, taps.w, taps.x, n);
    const Tuple down = s.places(taps.z, taps.w, taps.y, n);
    const Expr zero = constant(dy.type(), 0);
    const Expr count =
        cast<uint64_t>(!is_less(dy, zero)) + (cast<uint64_t>(!is_less(zero, dy)) << 32);
    s.infinities = define("infinities", cast<uint64_t>(0));
    s.infinities(clamp_within(across[0], size.width), clamp_within(down[1], size.height), c, n) +=
        select(across[2] * down[3] == 0, 0, count);
}

// With `in_fixed_point`, sums are whole numbers, and so are the same in any order.
inline WarpScatter warp_scatter(const Image &size, const Surroundings &at, const Image &upstream,
                                bool in_fixed_point) {
    const Type real = upstream.type();
    WarpScatter s{Func("places"), RDom(0, 2, 0, 2, 0, upstream.width, 0, upstream.height, "taps")};
    const auto tap = [&](int i) {
        return Tuple(at.across.source.at(i), at.down.source.at(i), at.across.weight(i),
                     at.down.weight(i));
    };
    s.places(x, y, c, n) = select(c == 0, tap(0), tap(1));
    const Tuple across = s.places(s.taps.z, s.taps.w, s.taps.x, n);
    const Tuple down = s.places(s.taps.z, s.taps.w, s.taps.y, n);
    const Expr weight = across[2] * down[3];
    Expr share =
        choose(weight == 0, constant(real, 0), weight * upstream.at(s.taps.z, s.taps.w, c, n));
    Expr unit;
    if (in_fixed_point) {
        const Type bits = Halide::UInt(real.bits());
        const auto greatest = [&](const std::string &name, const std::vector<Var> &axes,
                                  const Expr &count, const auto &of) {
            return fold(name, axes, {0, count}, Tuple(constant(bits, 0)),
                        [&](const Tuple &top, const Expr &i) { return Tuple(max(top[0], of(i))); });
        };
        s.column_top = greatest("column_top", {x, c, n}, upstream.height, [&](const Expr &row) {
            const Expr dy = upstream.at(x, row, c, n);
            return select(is_finite_number(dy), reinterpret(bits, dy) << 1 >> 1, 0);
        });
        s.top = greatest("top", {c, n}, upstream.width,
                         [&](const Expr &column) -> Expr { return s.column_top(column, c, n); });
        // The unit is so large that the sum fits 63 bits even if every pixel lands on the same one.
        unit = max(cast<double>(reinterpret(real, s.top(c, n))), Expr(1e-280)) *
               (cast<double>(upstream.width) * upstream.height * Expr(0x1p-62));
        share =
            select(is_finite_number(share), cast<int64_t>(round(cast<double>(share) / unit)), 0);
    }
    s.total = define("scattered", constant(share.type(), 0));
    s.total(clamp_within(across[0], size.width), clamp_within(down[1], size.height), c, n) += share;
    Expr sum = s.total(x, y, c, n);
    if (in_fixed_point) {
        count_infinities(s, size, upstream);
        const Expr rises = cast<uint32_t>(s.infinities(x, y, c, n)) != 0;
        const Expr falls = s.infinities(x, y, c, n) >> 32 != 0;
        sum = choose(rises, choose(falls, constant(real, NAN), real.max()),
                     choose(falls, real.min(), cast(real, cast<double>(sum) * unit)));
    }
    s.result = define("gathered", sum);
    return s;
}

} // namespace sylvite::algorithm
