// The language's constants and functions of elements, as Halide expressions.
#pragma once

#include "generators/algorithms/image.h"
#include "generators/graph/definition.h"

namespace sylvite::aot {

// A half is held as its bits.
Halide::Type held_type(ElementType type);

Halide::Expr number(Halide::Type type, double value);
Halide::Expr number(ElementType type, double value);

// The entry of `values` at `index`, which is clamped.
Halide::Expr entry_of(const std::vector<double> &values, const Halide::Expr &index,
                      Halide::Type type);

// A comparison as a boolean.
Halide::Expr compared(language::Function function, const Halide::Expr &a, const Halide::Expr &b);

struct FunctionUse {
    language::Function function;
    ElementType from, to; // These are the types of the last operand and of the result.
    std::vector<Halide::Expr> operands;
    std::optional<double> literal; // The last operand is this number.
};

Halide::Expr applied(const FunctionUse &use, const Halide::Target &target);

} // namespace sylvite::aot
