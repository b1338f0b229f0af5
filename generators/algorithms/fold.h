// These helpers reduce the taps of a window to one value.
#pragma once

#include "generators/algorithms/image.h"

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
    const Expr zero = ir::make_zero(Expr(term(taps.first)).type());
    return fold(name, axes, taps, Tuple(zero),
                [&](const Tuple &sum, const Expr &tap) { return Tuple(sum[0] + term(tap)); });
}

// Combines the samples of `window` along x or y, which lie `unit` apart.
//
// Plainly that takes a step for each tap. Here short runs of samples are combined first, and then
// runs of those runs, and neighbouring windows share them. So the cost grows with the logarithm of
// a literal size, and with the square root of a size that is known only at run time.
template <typename Combine>
Func window_fold(const std::string &name, Func source, const Var &axis, const Taps &window,
                 const Expr &unit, const Expr &identity, const Combine &combine) {
    const auto run_of = [&](const Func &level, const Expr &start, const Expr &first,
                            const Expr &count, const Expr &step) {
        return fold(name, {x, y, c, n}, {0, count}, Tuple(start),
                    [&](const Tuple &so_far, const Expr &tap) {
                        const Expr offset = (first + tap * step) * unit;
                        const Expr next = axis.same_as(x) ? level(x + offset, y, c, n)
                                                          : level(x, y + offset, c, n);
                        return Tuple(so_far[0].same_as(identity) ? next : combine(so_far[0], next));
                    });
    };
    std::vector<Expr> runs;
    if (const auto size = literal(window.count)) {
        for (int64_t left = *size; left > 7; left /= 4) {
            runs.emplace_back(4);
        }
    } else {
        runs.push_back(max(cast<int>(sqrt(cast<float>(window.count))), 1));
    }
    Expr total = identity;
    Expr first = window.first;
    Expr count = window.count;
    Expr step = 1;
    for (const Expr &run : runs) {
        if (literal(count % run) != 0) {
            total = run_of(source, total, first, count % run, step)(x, y, c, n);
        }
        source = run_of(source, identity, 0, run, step);
        first += count % run * step;
        count /= run;
        step *= run;
    }
    return run_of(source, total, first, count, step);
}

} // namespace sylvite::algorithm
