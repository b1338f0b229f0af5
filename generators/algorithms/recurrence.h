// The recurrence y[i] = x[i] + gain[i] * y[i - 1] along one axis, from zero.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

struct RecurrenceShape {
    Var axis;
    Expr length;
    Expr unit; // This is the distance between neighbours, which in flat rows is a pixel.
    bool is_reversed;
};

// It has two updates: the first elements, and then the others.
struct Recurrence {
    std::vector<Func> operands; // These are x, and the gain if it is not 1.
    Func result;
    RDom first, others;
};

inline Recurrence recurrence(const std::vector<Func> &operands, const RecurrenceShape &shape) {
    const Expr head = min(shape.unit, shape.length);
    Recurrence s{operands, Func("recurrence"), RDom(0, head, "first"),
                 RDom(head, shape.length - head, "step")};
    const auto at = [&](const Expr &step) {
        std::vector<Expr> place;
        for (const Var &own : {x, y, c, n}) {
            place.push_back(!own.same_as(shape.axis) ? own
                            : shape.is_reversed      ? shape.length - 1 - step
                                                     : step);
        }
        return place;
    };
    s.result(x, y, c, n) = Halide::undef(operands[0].type());
    s.result(at(s.first)) = operands[0](at(s.first));
    const Expr previous = s.result(at(s.others - shape.unit));
    s.result(at(s.others)) =
        operands[0](at(s.others)) +
        (operands.size() > 1 ? operands[1](at(s.others)) * previous : previous);
    return s;
}

} // namespace sylvite::algorithm
