// The adjoint of erosion or dilation sends the gradient of each window to the one sample that won
// it. As in max pooling, that is the first extreme in row-major order, or else the last NaN.
//
// The search is separable: it runs along the rows, and then down the columns of their winners. The
// gradient retraces those steps, so it moves along the columns first. Images must be safe to
// over-read.
#pragma once

#include "generators/algorithms/morphology.h"

namespace sylvite::algorithm {

// A candidate is a position and the sample there, in that order. Halide stores an update's values
// one by one unless it sees that one reads another, and it does not look inside a strict
// comparison. The choice of a position must not meet a sample that has already been replaced.
//
// Says whether `later` displaces `earlier`.
inline Expr displaces(const Tuple &later, const Tuple &earlier, bool is_greatest) {
    return is_not_number(later[1]) ||
           (is_greatest ? is_less(earlier[1], later[1]) : is_less(later[1], earlier[1]));
}

inline Tuple choose_candidate(const Expr &condition, const Tuple &a, const Tuple &b) {
    return {select(condition, a[0], b[0]), choose(condition, a[1], b[1])};
}

// Returns the indices of the element that lies at `position` along `axis`, which is x or y.
inline std::vector<Expr> at_position(const Var &axis, const Expr &position) {
    return {axis.same_as(x) ? position : x, axis.same_as(y) ? position : y, c, n};
}

// One of the two searches. Its window spans `radius` neighbours each way, which lie `unit` apart.
struct ExtremeSearch {
    Var axis;
    Expr radius, unit;
    bool is_greatest;
};

// A search gives the extremes, and a way to take a gradient for them back to its samples.
struct Extremes {
    Image values;
    std::function<Func(const Image &upstream)> adjoint;
};

// This version suits small windows, and has stages that fuse with others. It tries each tap, and
// each sample then gathers from those of the windows over it that it won.
inline Extremes extremes_by_taps(const Image &image, const ExtremeSearch &search) {
    const Expr identity = extreme(image.type(), search.is_greatest).identity;
    const Edges edges{static_cast<int>(Border::constant), 0, search.unit};
    const Taps taps{-search.radius, 2 * search.radius + 1};
    const auto position = [=](const Expr &tap) { return search.axis + tap * search.unit; };
    const Func source = with_border(image, edges, identity);
    const Func winner =
        fold("winner", {x, y, c, n}, taps, Tuple(taps.first, identity),
             [&](const Tuple &best, const Expr &tap) {
                 const Tuple next(tap, source(at_position(search.axis, position(tap))));
                 // The search starts again at the image's first sample, which may equal the border.
                 const Expr is_first = position(tap) < search.unit;
                 return choose_candidate(is_first || displaces(next, best, search.is_greatest),
                                         next, best);
             });
    const auto adjoint = [=](const Image &upstream) {
        const Func dy = with_border(upstream, edges);
        return sum_of("winnings", {x, y, c, n}, taps, [&](const Expr &tap) {
            const std::vector<Expr> window = at_position(search.axis, position(tap));
            return choose(winner(window)[0] == -tap, dy(window), constant(dy.type(), 0));
        });
    };
    return {image.with(define("extreme", winner(x, y, c, n)[1])), adjoint};
}

// This version takes the same time at any radius, by van Herk's method. Each line is cut into
// blocks as long as the window, so a window is the end of one block and the start of the next.
struct ScannedExtremes {
    Var along, across;
    // These hold candidates. They are the winners from a block's start to an
    // element, from an element to its block's end, and of the window round an element.
    Func prefix, suffix, winner;
    RDom steps;
};

// It does not take flat rows.
inline ScannedExtremes scanned_extremes(const Image &image, const ExtremeSearch &search) {
    const Var &axis = search.axis;
    const Expr size = axis.same_as(x) ? image.width : image.height;
    const Expr side = 2 * search.radius + 1;
    const auto at = [&](const Func &func, const Expr &position) {
        return func(at_position(axis, position));
    };
    const auto own = [&](const Expr &position) { return Tuple(position, at(image.at, position)); };
    const auto better = [&](const Tuple &earlier, const Tuple &later, const Expr &only_earlier,
                            const Expr &only_later) {
        return choose_candidate(
            only_later || (!only_earlier && displaces(later, earlier, search.is_greatest)), later,
            earlier);
    };
    const Expr never = ir::const_false();
    ScannedExtremes s{axis,           axis.same_as(x) ? y : x, Func("prefix"),
                      Func("suffix"), Func("winner"),          RDom(1, size - 1, "steps")};
    s.prefix(x, y, c, n) = own(axis);
    at(s.prefix, s.steps) =
        better(at(s.prefix, s.steps - 1), at(s.prefix, s.steps), never, s.steps % side == 0);
    const Expr back = size - s.steps;
    s.suffix(x, y, c, n) = own(axis);
    at(s.suffix, back - 1) =
        better(at(s.suffix, back - 1), at(s.suffix, back), back % side == 0, never);

    // A window that lies within one block either starts with it, or ends with the line.
    const Expr first = clamp_within(axis - search.radius, size);
    const Expr last = clamp_within(axis + search.radius, size);
    s.winner(x, y, c, n) = better(at(s.suffix, first), at(s.prefix, last),
                                  first / side == last / side, first % side == 0);
    return s;
}

// Each line adds its gradients to their winners in order, so lines are independent.
struct ScatteredWinnings {
    Var along, across;
    Func total;
    RDom windows;
};

inline ScatteredWinnings scattered_winnings(const ScannedExtremes &search, const Image &upstream) {
    const Expr size = search.along.same_as(x) ? upstream.width : upstream.height;
    ScatteredWinnings s{search.along, search.across,
                        define("winnings", constant(upstream.type(), 0)), RDom(0, size, "windows")};
    const std::vector<Expr> window = at_position(s.along, s.windows);
    s.total(at_position(s.along, clamp_within(search.winner(window)[0], size))) +=
        upstream.at(window);
    return s;
}

} // namespace sylvite::algorithm
