// An algorithm spells some operations in several steps, to keep IEEE's rules or to round. This
// recognises each as one operation again.
#pragma once

#include "generators/algorithms/image.h"

namespace sylvite::rewriting {

using namespace algorithm; // NOLINT(google-build-using-namespace): rewrites name its Vars.

// Holds something for each node of an expression. Equal nodes are different keys.
template <typename Value>
using ByNode = std::map<Expr, Value, Halide::ExprCompare>;

struct Idiom {
    enum class Kind : uint8_t {
        other,
        add,
        subtract,
        multiply,
        divide,
        lesser,
        greater,
        magnitude,
        less,
        equal,
        is_not_number,
        choice,   // The first operand is a condition or an index, which picks one of the others.
        hint,     // It marks its operand as the likely side of a choice.
        rounding, // It converts an f32 to an integer of 8 or 16 bits, as to_type does.
    };

    Kind kind = Kind::other;
    std::vector<Expr> operands{};
};

// All but a choice and a hint are recognised only where they work on floats.
Idiom idiom_of(const Expr &value);

// Returns a choice like that of an Idiom.
Expr chosen(const Expr &selector, const std::vector<Expr> &values);

} // namespace sylvite::rewriting
