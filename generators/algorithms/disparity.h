// Stereo matching picks the shift with the lowest Hamming distance between census codes, summed
// over a 9 x 9 block. The images must be safe to over-read.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

// The census code has a bit for each of a pixel's 8 neighbours, which is set where that is darker.
inline Func census(const Func &grey) {
    Expr code = cast<uint8_t>(0);
    for (int bit = 0; bit < 8; ++bit) {
        const int place = bit < 4 ? bit : bit + 1;
        const Expr is_darker =
            is_less(grey(x + place % 3 - 1, y + place / 3 - 1, 0, n), grey(x, y, 0, n));
        code = code | select(is_darker, cast<uint8_t>(1 << bit), cast<uint8_t>(0));
    }
    return define("census", code);
}

struct StereoMatch {
    std::vector<Func> costs; // These sum over ever larger blocks, with the shift as c.
    RDom shifts;
    Func best; // This holds the lowest cost, and its shift.
    Func result;
};

// `direction` is -1 for the left view, and 1 for the right.
inline StereoMatch stereo_match(const Func &own, const Func &other, int direction,
                                const Expr &maximum) {
    StereoMatch s{{define("cost", popcount(own(x, y, 0, n) ^ other(x + direction * c, y, 0, n)))}};
    const auto triple = [&](int right, int below, Type type) {
        const auto at = [&](int tap) {
            return cast(type, s.costs.back()(x + tap * right, y + tap * below, c, n));
        };
        return at(-1) + at(0) + at(1);
    };
    // The costs of up to 27 codes sum within a byte.
    for (const auto &[right, below] : {std::pair(0, 1), std::pair(0, 3), std::pair(1, 0)}) {
        s.costs.push_back(define("block_cost", triple(right, below, Halide::UInt(8))));
    }
    const Func block = define("block", triple(3, 0, Halide::UInt(16)));
    s.shifts = RDom(0, maximum + 1, "shifts");
    s.best = Func("best");
    s.best(x, y, n) = Tuple(Halide::UInt(16).max(), cast<uint16_t>(0));
    const Expr cost = block(x, y, s.shifts, n);
    s.best(x, y, n) = select(cost < s.best(x, y, n)[0], Tuple(cost, cast<uint16_t>(s.shifts)),
                             Tuple(s.best(x, y, n)));
    s.result = define("shift", s.best(x, y, n)[1]);
    return s;
}

struct CrossCheck {
    Func sound;         // This is the shift where the views agree, and elsewhere the largest u16.
    Func before, after; // These are the nearest sound shifts on either side.
    Func result;
};

inline CrossCheck cross_check(const Image &left, const Image &right) {
    const Expr none = Halide::UInt(16).max();
    const Expr column = x - left.here();
    CrossCheck s{
        define("sound", select(column >= 0 && absd(right.at(column, y, c, n), left.here()) <= 1,
                               left.here(), none))};
    const auto filled = [&](int step) {
        const Func nearest = define("nearest", s.sound(x, y, c, n));
        const RDom along(1, left.width - 1, "along");
        const Expr place = step > 0 ? along : left.width - 1 - along;
        const Expr own = nearest(place, y, c, n);
        nearest(place, y, c, n) = select(own == none, nearest(place - step, y, c, n), own);
        return nearest;
    };
    s.before = filled(1);
    s.after = filled(-1);
    const Expr farther = min(s.before(x, y, c, n), s.after(x, y, c, n));
    s.result = define("disparity", cast<float>(select(farther == none, left.here(), farther)));
    return s;
}

} // namespace sylvite::algorithm
