// These are the gradients of a bilinear warp. The flow's is dy times the slope of the
// interpolation. The image's scatters each dy to the four pixels that it came from, by their
// weights. Images must be safe to over-read.
#pragma once

#include "generators/algorithms/arithmetic.h"
#include "generators/algorithms/fixed_point_sum.h"
#include "generators/algorithms/fold.h"
#include "generators/algorithms/warp.h"
#include "generators/algorithms/weighted_sum.h"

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

// The `channels` of a group are added up together, and c counts from 0 in each group.
struct OrderedWarpScatter {
    int channels;
    Expr width;
    // This holds two columns and two rows, the weights of those four pixels, and their masks.
    Func places;
    RDom taps;            // These are the four pixels, and then the pixels of dy.
    Func upstream, total; // These are indexed (x, y, c, n, group).
    Func result;
};

// Sums are taken in the order of the pixels of dy.
inline OrderedWarpScatter ordered_warp_scatter(const Image &size, const Surroundings &at,
                                               const Image &upstream, const Expr &border,
                                               int channels) {
    // One comparison gives a mask that vectors can use as it is, where `is_inside` has two.
    const auto weight = [&](const Neighbours &pair, int tap) {
        const Expr is_moved = pair.source.at(tap) != pair.whole + tap;
        return select(is_border(border, Border::constant) && is_moved, 0,
                      tap == 0 ? 1 - pair.fraction : pair.fraction);
    };
    OrderedWarpScatter s{
        channels,         size.width,
        Func("places"),   RDom(0, 4, 0, upstream.width, 0, upstream.height, "taps"),
        Func("upstream"), Func("scattered")};
    std::vector<Expr> held(12);
    for (int i = 0; i < 4; ++i) {
        held[i] = as_stored_index((i < 2 ? at.across : at.down).source.at(i % 2));
        held[4 + i] = weight(at.across, i % 2) * weight(at.down, i / 2);
        held[8 + i] = mask_of(held[4 + i], upstream.type());
    }
    s.places(x, y, n) = Tuple(held);
    const Tuple place = s.places(s.taps.y, s.taps.z, n);
    const auto of_tap = [&](int first) {
        return mux(s.taps.x, {place[first], place[first + 1], place[first + 2], place[first + 3]});
    };
    const Var group("group");
    s.upstream(x, y, c, n, group) = upstream.at(x, y, group * channels + c, n);
    s.total(x, y, c, n, group) = constant(upstream.type(), 0);
    s.total(stored_index(select(s.taps.x % 2 == 0, place[0], place[1]), size.width - 1),
            stored_index(select(s.taps.x < 2, place[2], place[3]), size.height - 1), c, n, group) +=
        of_tap(4) * with_mask(s.upstream(s.taps.y, s.taps.z, c, n, group), of_tap(8));
    s.result = define("gathered", s.total(x, y, c % channels, n, c / channels));
    return s;
}

struct WarpScatter {
    // This holds each neighbour's column and row, and their weights. It is indexed (x, y, tap, n).
    Func places;
    RDom taps; // These are the taps across and down, and then the pixels of dy.
    // These hold the bits of each channel's largest finite magnitude.
    Func column_top, top;
    Func total; // This has the slots of a FixedPointSum as a further axis.
    Func result;
};

// Sums are in fixed point, and so are the same in any order.
inline WarpScatter warp_scatter(const Image &size, const Surroundings &at, const Image &upstream) {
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
    const Expr share =
        choose(weight == 0, constant(real, 0), weight * upstream.at(s.taps.z, s.taps.w, c, n));
    const Expr column = clamp_within(across[0], size.width);
    const Expr row = clamp_within(down[1], size.height);
    const auto greatest = [&](const std::string &name, const std::vector<Var> &axes,
                              const Expr &count, const auto &of) {
        return fold(name, axes, {0, count}, Tuple(constant(Halide::UInt(real.bits()), 0)),
                    [&](const Tuple &top, const Expr &i) { return Tuple(max(top[0], of(i))); });
    };
    s.column_top = greatest("column_top", {x, c, n}, upstream.height, [&](const Expr &i) {
        return finite_magnitude(upstream.at(x, i, c, n));
    });
    s.top = greatest("top", {c, n}, upstream.width,
                     [&](const Expr &i) -> Expr { return s.column_top(i, c, n); });
    // A pixel's four shares add up to its dy, so they count as one term.
    const FixedPointSum sum(s.top(c, n), cast<float>(upstream.width) * upstream.height);
    s.total = Func("scattered");
    s.total(x, y, c, n, Var("slot")) = Expr(uint64_t{0});
    s.total(column, row, c, n, FixedPointSum::slot_of(share)) += sum.addend(share);
    s.result = define("gathered", sum.value(s.total(x, y, c, n, 0), s.total(x, y, c, n, 1)));
    return s;
}

} // namespace sylvite::algorithm
