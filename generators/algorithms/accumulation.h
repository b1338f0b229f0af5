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
    Func deposits;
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

    [[nodiscard]] std::array<Expr, 4> extents() const {
        return {result.width, result.height, result.channels, result.batch};
    }
};

// Returns Accumulation::deposits.
inline Func deposits_of(const std::vector<Addition> &additions, const AccumulationShape &shape) {
    std::vector<Expr> values;
    for (const Addition &addition : additions) {
        std::ranges::copy_if(addition.targets, std::back_inserter(values), &Expr::defined);
        values.push_back(addition.amount);
    }
    std::vector<Var> arguments = shape.loops;
    arguments.insert(arguments.end(), {x, y, c, n});
    Func deposits("deposits");
    deposits(arguments) = Tuple(values);
    return deposits;
}

struct Deposited {
    std::vector<Expr> place; // It has x, y, c and n.
    Expr amount;
};

// Returns the deposit with the number `which`, where the loops have the values `at`.
inline Deposited deposited(const Func &deposits, const std::vector<Addition> &additions,
                           const AccumulationShape &shape, const Expr &which,
                           std::vector<Expr> at) {
    const std::array axes{x, y, c, n};
    for (size_t i = 0; i < axes.size(); ++i) {
        at.push_back(additions[0].targets.at(i).defined() ? Expr(0) : axes.at(i));
    }
    const int count = deposits.outputs();
    int next = 0;
    const auto next_value = [&] {
        std::vector<Expr> choices;
        for (int i = next++; i < count; i += count / static_cast<int>(additions.size())) {
            choices.push_back(count == 1 ? Expr(deposits(at)) : deposits(at)[i]);
        }
        return choices.size() == 1 ? choices[0] : mux(which, choices);
    };
    Deposited found;
    for (size_t i = 0; i < axes.size(); ++i) {
        found.place.push_back(
            additions[0].targets.at(i).defined()
                ? unsafe_promise_clamped(next_value(), 0, shape.extents().at(i) - 1)
                : axes.at(i));
    }
    found.amount = next_value();
    return found;
}

// The targets must lie within the result.
inline Accumulation accumulation(const std::vector<Addition> &additions,
                                 const AccumulationShape &shape) {
    Accumulation s;
    const std::array axes{x, y, c, n};
    const std::array extents = shape.extents();
    s.deposits = deposits_of(additions, shape);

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
        if (!additions[0].targets.at(i).defined()) {
            s.own_axes.push_back(axes.at(i));
        }
    }
    Deposited step = deposited(s.deposits, additions, shape, s.steps[0], at);
    step.place.emplace_back(s.band);
    s.partial(x, y, c, n, s.band) = ir::make_zero(shape.partial_type);
    s.partial(step.place) += cast(shape.partial_type, step.amount);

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
