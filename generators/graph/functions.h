// The functions of elements. Whole tensors, definitions by index and constants all have the same.
//
// A switch over Function has no default, so that a new one does not compile until every such switch
// handles it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace sylvite::language {

enum class Function : uint8_t {
    add,
    subtract,
    multiply,
    divide,
    // Gradients use these two. A first operand of zero gives zero, whatever the second is.
    multiply_no_nan,
    divide_no_nan,
    floor_divide,
    remainder, // It has the sign of the divisor.
    pow,
    negate,
    abs,
    floor,
    ceil,
    round, // Ties go to even.
    sqrt,
    cbrt,
    hypot,
    exp,
    log,
    log2,
    sin,
    cos,
    atan2,
    tanh,
    sigmoid,
    min,
    max,
    less,
    less_equal,
    equal,
    not_equal,
    select,
    detach,  // It keeps the value, and stops gradients.
    cast,    // It keeps the value.
    rescale, // It takes white to white.
};

// How the type of a function's result follows from those of its operands.
enum class Typing : uint8_t {
    real,       // The operands become floats of one type, which the result has too.
    common,     // The result is one of the operands, so it keeps a type that they share.
    comparison, // The operands take a common type, and the result is a u8.
    conversion, // The node states the type.
};

struct FunctionTraits {
    std::string_view name; // Keys of nodes are made from it, so a released name stays.
    Typing typing = Typing::real;
    bool keeps_integers = false; // Where arithmetic is in integers, it gives one of integers.
    bool has_slope = true;       // Otherwise its gradient is zero.
};

FunctionTraits traits_of(Function function);

inline Typing typing_of(Function function) {
    return traits_of(function).typing;
}

inline std::string_view name_of(Function function) {
    return traits_of(function).name;
}

// Whether a small change to operand i can change the result.
inline bool passes_change(Function function, size_t i) {
    return traits_of(function).has_slope && (function != Function::select || i > 0);
}

// The function's value in f64. A conversion gives its operand.
double evaluate(Function function, std::span<const double> operands);

// This follows a switch that returns in every case.
[[noreturn]] void fail_unhandled();

} // namespace sylvite::language
