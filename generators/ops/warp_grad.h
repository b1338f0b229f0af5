// The gradients of a bilinear warp. Their images are endless.
#pragma once

#include "generators/ops/arithmetic.h"
#include "generators/ops/fold.h"
#include "generators/ops/warp.h"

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
    Func places; // (x, y, tap, n): the column and row of each neighbour, and their weights.
    RDom taps;   // Across, down, and then the pixels of dy.
    Func column_top, top; // In fixed point: the bits of each channel's largest size.
    Func total;
    Func result;
};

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
            return reinterpret(bits, upstream.at(x, row, c, n)) << 1 >> 1;
        });
        s.top = greatest("top", {c, n}, upstream.width,
                         [&](const Expr &column) -> Expr { return s.column_top(column, c, n); });
        // Even if every pixel lands on one, the sum fits.
        unit = max(cast<double>(reinterpret(real, s.top(c, n))), Expr(1e-280)) *
               (cast<double>(upstream.width) * upstream.height * Expr(0x1p-62));
        share = cast<int64_t>(round(cast<double>(share) / unit));
    }
    s.total = define("scattered", constant(share.type(), 0));
    s.total(clamp_within(across[0], size.width), clamp_within(down[1], size.height), c, n) += share;
    Expr sum = s.total(x, y, c, n);
    if (in_fixed_point) {
        const Expr is_finite = s.top(c, n) < reinterpret(s.top.type(), real.max());
        sum = choose(is_finite, cast(real, cast<double>(sum) * unit), constant(real, NAN));
    }
    s.result = define("gathered", sum);
    return s;
}

} // namespace sylvite::algorithm
