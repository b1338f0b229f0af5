// The CPU's kernels for correlations of single pixels store each register tile straight to its
// place in the result. This has the means.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

// This is a select that computes only the side that it takes.
inline Expr branch(const Expr &condition, const Expr &if_true, const Expr &if_false) {
    return ir::Call::make(if_true.type(), ir::Call::if_then_else, {condition, if_true, if_false},
                          ir::Call::PureIntrinsic);
}

// Leaves out the steps of `domain` at which `position` is not below `end`. Both are hidden, or
// Halide would solve the test for the sizes in them, and no longer know those to be single values.
inline void skip_unless_below(RDom &domain, const Expr &position, const Expr &end) {
    domain.where(hide_from_bounds_inference(position) < hide_from_bounds_inference(end));
}

inline void skip_unless_within(RDom &domain, const Expr &position, const Expr &end) {
    skip_unless_below(domain, -1, position);
    skip_unless_below(domain, position, end);
}

// Returns a position that is known to lie in its axis, with no instructions to hold it there.
// The unsafe promise would outlast vectorisation. It would turn the masked store of a row's end
// into a loop over lanes, and so move the whole tile from its registers to the stack.
inline Expr known_within(const Expr &position, const Expr &size) {
    return ir::promise_clamped(position, 0, size - 1);
}

// This defines a result by one update, whose steps each store one element of every column.
class PlacedStores {
public:
    struct Axis {
        Var name;
        Expr size;
        Expr first = 0;
    };

    // The steps go along each axis, and along the first most quickly. An axis of one step gives a
    // name to a long expression, whose bounds Halide would otherwise lose track of.
    explicit PlacedStores(const std::vector<Axis> &axes) {
        Halide::Region region;
        for (const Axis &axis : axes) {
            region.emplace_back(axis.first, axis.size);
        }
        place = RDom(region, "place");
        for (int i = 0; i < place.dimensions(); ++i) {
            steps_[axes[i].name.name()] = place[i];
        }
    }

    RDom place;

    // Gives `name` a value at each step.
    void let(const Var &name, const Expr &value) { steps_[name.name()] = at_step(value); }

    void skip_unless_below(const Expr &position, const Expr &end) {
        algorithm::skip_unless_below(place, at_step(position), at_step(end));
    }

    // Every step that is left must fall within `size`. Where `adds` holds, the value is added to
    // the one that an earlier step stored.
    [[nodiscard]] Func store(const Image &size, const Expr &row, const Expr &channel,
                             const Expr &value, const Expr &adds = Expr()) const {
        Func result = define("scattered", Halide::undef(value.type()));
        const std::vector<Expr> at{x, known_within(at_step(row), size.height),
                                   known_within(at_step(channel), size.channels),
                                   known_within(at_step(n), size.batch)};
        result(at) = adds.defined() ? at_step(value) + branch(at_step(adds), result(at),
                                                              constant(value.type(), 0))
                                    : at_step(value);
        return result;
    }

private:
    [[nodiscard]] Expr at_step(const Expr &value) const { return ir::substitute(steps_, value); }

    std::map<std::string, Expr> steps_;
};

} // namespace sylvite::algorithm
