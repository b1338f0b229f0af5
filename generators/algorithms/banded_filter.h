// This is the separable filter for many taps. In tiles, it would filter each tile's margins as
// well, and its time would grow with the square of its radius. Here it runs on whole rows, so each
// sample is filtered once each way, and with no more taps than twice the image's size.
#pragma once

#include "generators/algorithms/continuation.h"
#include "generators/algorithms/convolve.h"

namespace sylvite::algorithm {

// Adds up the weights of taps that read the same sample, wherever in the image the window is. A
// window that reaches no further than the image is long keeps its weights.
inline Weights folded_weights(const Weights &weights, const BorderedAxis &axis, Type real) {
    const Taps &given = weights.taps;
    const Taps clipped = axis.clipped(given);
    const Expr is_periodic = axis.is_periodic();
    const Taps taps{
        select(is_periodic && clipped.count < given.count, -(axis.period() / 2), clipped.first),
        select(is_periodic && clipped.count < given.count, axis.period(), clipped.count)};
    Func sums("weight_sums");
    sums(x) = constant(Halide::Float(64), 0);
    const RDom tap(0, given.count, "given_tap");
    const Expr place = given.first + tap - taps.first;
    const Expr is_dropped =
        is_border(axis.border, Border::constant) && !is_within(place, taps.count);
    sums(clamp_within(select(is_periodic, place % taps.count, place), taps.count)) +=
        select(is_dropped, constant(sums.type(), 0), cast<double>(weights.at(tap)));
    Func table("weights");
    table(x) = cast(real, sums(x));
    return {taps, [table](const Expr &at) -> Expr { return table(at); }, weights.skips_zeros};
}

// `samples` feeds the sums `down`, whose rows are continued in `line` for the sums `across`.
struct BandedFilter {
    Func samples, down, line, across;
};

inline BandedFilter banded_filter(const Continuation &outside, const Weights &row,
                                  const Weights &column) {
    const Type real = real_type(outside.image.type());
    const auto filtered = [&](const std::string &name, const Weights &weights, const auto &sample) {
        const RDom tap(0, weights.taps.count, name + "_tap");
        Func sum = define(name, constant(real, 0));
        sum(x, y, c, n) += weights.times(tap, sample(weights.taps.first + tap));
        return sum;
    };
    BandedFilter s{outside.down(real_image(outside.image).at)};
    s.down = filtered("filter_down", folded_weights(column, outside.vertical(), real),
                      [&](const Expr &offset) -> Expr { return s.samples(x, y + offset, c, n); });
    s.line = outside.across(s.down);
    s.across = filtered(
        "filter_across", folded_weights(row, outside.horizontal(), real),
        [&](const Expr &offset) -> Expr { return s.line(x + offset * outside.pixel, y, c, n); });
    return s;
}

} // namespace sylvite::algorithm
