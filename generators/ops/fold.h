// Reductions over the taps of a window.
#pragma once

#include "generators/ops/image.h"

namespace sylvite::algorithm {

struct Taps {
    Expr first, count;
};

// Starts from `start` and applies step(value so far, tap) for each tap in order. A few taps that
// are known in advance give a pure Func, which can be inlined; others give one update.
template <typename Step>
Func fold(const std::string &name, const std::vector<Var> &axes, const Taps &taps,
          const Tuple &start, const Step &step) {
    constexpr int kMostUnrolled = 15;
    Func folded(name);
    if (const auto count = literal(taps.count); count && *count <= kMostUnrolled) {
        Tuple value = start;
        for (int i = 0; i < *count; ++i) {
            value = step(value, taps.first + i);
        }
        folded(axes) = value;
        return folded;
    }
    const RDom tap(taps.first, taps.count, name + "_tap");
    folded(axes) = start;
    folded(axes) = step(start.size() == 1 ? Tuple(Expr(folded(axes))) : Tuple(folded(axes)), tap.x);
    return folded;
}

template <typename Term>
Func sum_of(const std::string &name, const std::vector<Var> &axes, const Taps &taps,
            const Term &term) {
    const Expr zero = Halide::Internal::make_zero(Expr(term(taps.first)).type());
    return fold(name, axes, taps, Tuple(zero),
                [&](const Tuple &sum, const Expr &tap) { return Tuple(sum[0] + term(tap)); });
}

} // namespace sylvite::algorithm
