// This is the recurrence of recurrence.h along x, in segments that run side by side. Each segment
// is run from zero, which gives what it adds and the product of its gains. A short recurrence over
// those gives the value that enters each segment, and the segments are then run again from that.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

struct SegmentedRecurrence {
    static constexpr int kLength = 32;

    Var segment{"segment"};
    // These are indexed (x within the segment, y, c, n, segment), and have one update.
    Func from_zero, from_entering;
    Func ends, entering; // These are indexed (segment, y, c, n).
    Func result;
};

// `operands` are x, and the gain if it is not 1.
inline SegmentedRecurrence segmented_recurrence(const std::vector<Func> &operands,
                                                const Expr &width, bool is_reversed) {
    constexpr int kLength = SegmentedRecurrence::kLength;
    SegmentedRecurrence s;
    const bool has_gain = operands.size() > 1;
    const Expr zero = ir::make_zero(operands[0].type());
    const Expr segments = max(ceil_div(width, kLength), 1);
    // Returns the place of a step, among `count` of them.
    const auto place = [&](const Expr &step, const Expr &count) {
        return is_reversed ? count - 1 - step : step;
    };
    // The first element has no gain, and what lies past the row's end has nothing.
    const Expr column = s.segment * kLength + x;
    const auto operand = [&](size_t i, const Expr &counts) {
        return select(counts && column < width, operands[i](clamp_within(column, width), y, c, n),
                      zero);
    };
    const Expr added = operand(0, ir::const_true());
    const Expr gain = has_gain ? operand(1, place(column, width) > 0) : Expr();
    const auto run = [&](const std::string &name, const Expr &value, bool multiplies_gains) {
        Func tile(name);
        const RDom step(1, kLength - 1, name + "_step");
        const auto at = [&](const Expr &i) { return tile(place(i, kLength), y, c, n, s.segment); };
        tile(x, y, c, n, s.segment) = has_gain ? Tuple(value, gain) : Tuple(value);
        if (has_gain) {
            at(step) = Tuple(at(step)[0] + at(step)[1] * at(step - 1)[0],
                             multiplies_gains ? at(step)[1] * at(step - 1)[1]
                                              : Halide::undef(zero.type()));
        } else {
            at(step) += at(step - 1);
        }
        return tile;
    };
    s.from_zero = run("from_zero", added, true);
    s.ends = Func("ends");
    s.ends(x, y, c, n) = s.from_zero(place(kLength - 1, kLength), y, c, n, x);

    s.entering = Func("entering");
    s.entering(x, y, c, n) = zero;
    const RDom step(1, segments - 1, "segment_step");
    const Expr before = place(step - 1, segments);
    const Expr entered = s.entering(before, y, c, n);
    // Gains whose product overflows still leave a zero as it is.
    s.entering(place(step, segments), y, c, n) =
        has_gain ? s.ends(before, y, c, n)[0] +
                       choose(is_equal(entered, zero), zero, s.ends(before, y, c, n)[1] * entered)
                 : s.ends(before, y, c, n) + entered;

    const Expr carried = s.entering(s.segment, y, c, n);
    s.from_entering =
        run("from_entering",
            select(x == place(0, kLength), added + (has_gain ? gain * carried : carried), added),
            false);
    const Halide::FuncRef found = s.from_entering(x % kLength, y, c, n, x / kLength);
    s.result = define("recurrence", has_gain ? Expr(found[0]) : Expr(found));
    return s;
}

} // namespace sylvite::algorithm
