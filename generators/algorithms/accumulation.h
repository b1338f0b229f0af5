// A scatter adds amounts at targets that data may choose. Its longest loop is cut into bands, each
// of which adds into a copy of the result of its own, in order. The bands follow from the shapes
// alone, so the sums do not depend on how threads share them.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

struct Accumulation {
    Var band{"band"};
    // It has the targets and the amount of every deposit. Its arguments are the loops, innermost
    // first, and then x, y, c and n.
    Func deposits{"deposits"};
    RDom steps; // The first dimension counts the deposits, and the others are the loops.
    Func partial{"partial"}, total{"total"}, result{"accumulated"};
    Expr bands;
    std::vector<Var> own_axes; // Along these, each element collects by itself.
};

// A target is undefined along an axis whose elements collect by themselves.
struct Addition {
    std::array<Expr, 4> targets;
    Expr amount;
};

struct AccumulationShape {
    std::vector<Var> loops; // The innermost comes first.
    std::vector<Expr> counts;
    size_t banded; // This loop is cut into bands.
    Image result;
    Expr most_bands;
    Type partial_type, type;
};

// The targets must lie within the result.
inline Accumulation accumulation(const std::vector<Addition> &additions,
                                 const AccumulationShape &shape) {
    Accumulation s;
    const std::array axes{x, y, c, n};
    const std::array extents{shape.result.width, shape.result.height, shape.result.channels,
                             shape.result.batch};
    std::vector<Expr> values;
    for (const Addition &addition : additions) {
        std::ranges::copy_if(addition.targets, std::back_inserter(values), &Expr::defined);
        values.push_back(addition.amount);
    }
    std::vector<Var> arguments = shape.loops;
    arguments.insert(arguments.end(), axes.begin(), axes.end());
    s.deposits(arguments) = Tuple(values);

    // A band has several additions for each element that it must clear and then add up.
    constexpr float kLeastInBand = 16384;
    Expr work = static_cast<float>(additions.size());
    Expr elements = 1.0F;
    Expr has_steps = ir::const_true();
    for (const Expr &count : shape.counts) {
        has_steps = has_steps && count > 0;
        work *= cast<float>(count);
    }
    for (size_t i = 0; i < axes.size(); ++i) {
        elements *= additions[0].targets.at(i).defined() ? cast<float>(extents.at(i)) : 1.0F;
    }
    // Halide infers wrong bounds for an empty loop, so that runs once, and its result is dropped.
    const Expr longest = max(shape.counts[shape.banded], 1);
    const Expr wished =
        cast<int>(min(work / (elements + kLeastInBand), cast<float>(shape.most_bands)));
    s.bands = ir::simplify(max(min(wished, longest), 1));
    const Expr in_band = ir::simplify(ceil_div(longest, s.bands));

    Halide::Region region{{0, static_cast<int>(additions.size())}};
    for (size_t i = 0; i < shape.loops.size(); ++i) {
        region.emplace_back(0, i == shape.banded ? in_band : ir::simplify(max(shape.counts[i], 1)));
    }
    s.steps = RDom(region, "step");
    std::vector<Expr> at;
    for (int i = 1; i < s.steps.dimensions(); ++i) {
        at.emplace_back(s.steps[i]);
    }
    at[shape.banded] += s.band * in_band;
    if (literal(s.bands) != 1) {
        s.steps.where(at[shape.banded] < longest);
    }
    for (size_t i = 0; i < axes.size(); ++i) {
        at.push_back(additions[0].targets.at(i).defined() ? Expr(0) : axes.at(i));
    }
    int next = 0;
    const auto deposited = [&] {
        std::vector<Expr> choices;
        for (size_t i = next++; i < values.size(); i += values.size() / additions.size()) {
            choices.push_back(values.size() == 1 ? Expr(s.deposits(at))
                                                 : s.deposits(at)[static_cast<int>(i)]);
        }
        return choices.size() == 1 ? choices[0] : mux(s.steps[0], choices);
    };
    std::vector<Expr> place;
    for (size_t i = 0; i < axes.size(); ++i) {
        const bool is_own = !additions[0].targets.at(i).defined();
        place.push_back(is_own ? axes.at(i)
                               : unsafe_promise_clamped(deposited(), 0, extents.at(i) - 1));
        if (is_own) {
            s.own_axes.push_back(axes.at(i));
        }
    }
    place.emplace_back(s.band);
    s.partial(x, y, c, n, s.band) = ir::make_zero(shape.partial_type);
    s.partial(place) += cast(shape.partial_type, deposited());

    const RDom each(0, s.bands, "each_band");
    s.total(x, y, c, n) +=
        cast(shape.type.is_float() ? shape.partial_type : shape.type, s.partial(x, y, c, n, each));
    const Expr sum =
        literal(s.bands) == 1 ? Expr(s.partial(x, y, c, n, 0)) : Expr(s.total(x, y, c, n));
    s.result(x, y, c, n) =
        select(ir::simplify(has_steps), cast(shape.type, sum), ir::make_zero(shape.type));
    return s;
}

} // namespace sylvite::algorithm
