// This arithmetic keeps IEEE's rules for NaN and infinity, where Halide assumes that neither
// occurs.
#pragma once

#include "generators/algorithms/image.h"

#include <bit>

namespace sylvite::algorithm {

inline Expr constant(Type type, double value) {
    return ir::make_const(type, value);
}

// Returns the narrower float that holds every value of `type`, or f64 where neither does.
inline Type real_type(Type type) {
    return Halide::Float(type.bits() <= 16 || type == Halide::Float(32) ? 32 : 64);
}

// White is the brightest sample: an integer type's largest value, and 1 for a float.
inline Expr white(Type type) {
    return type.is_float() ? constant(type, 1) : type.max();
}

// Returns one IEEE operation, which is neither reordered nor simplified on the assumption of finite
// values.
inline Expr exactly(ir::Call::IntrinsicOp operation, const Expr &a, const Expr &b) {
    using ir::Call;
    const bool compares = operation == Call::strict_lt || operation == Call::strict_eq;
    return Call::make(compares ? Halide::Bool() : a.type(), operation, {a, b}, Call::PureIntrinsic);
}

// The result is false if either is NaN. Unlike strict_float(), this leaves `a` and `b` free to use
// FMA.
inline Expr is_less(const Expr &a, const Expr &b) {
    return a.type().is_float() ? exactly(ir::Call::strict_lt, a, b) : a < b;
}

inline Expr is_equal(const Expr &a, const Expr &b) {
    return a.type().is_float() ? exactly(ir::Call::strict_eq, a, b) : a == b;
}

// This tests the bits, because LLVM assumes that the result of any arithmetic that is not strict
// equals itself.
inline Expr is_not_number(const Expr &a) {
    if (!a.type().is_float()) {
        return ir::const_false();
    }
    const Type bits = Halide::Int(a.type().bits());
    const int64_t infinity = a.type().bits() == 32 ? 0x7F800000 : 0x7FF0000000000000;
    return (reinterpret(bits, a) & bits.max()) > ir::make_const(bits, infinity);
}

// This tests the bits for the same reason.
inline Expr is_finite_number(const Expr &a) {
    const Type bits = Halide::Int(a.type().bits());
    return (reinterpret(bits, a) & bits.max()) < reinterpret(bits, a.type().max());
}

// Chooses between bit patterns, which no compiler may turn into a min or max that drops NaN.
inline Expr choose(const Expr &condition, const Expr &a, const Expr &b) {
    const Type bits = Halide::UInt(a.type().bits());
    return reinterpret(a.type(), select(condition, reinterpret(bits, a), reinterpret(bits, b)));
}

// These two return NaN if either argument is NaN.
inline Expr greater_of(const Expr &a, const Expr &b) {
    return a.type().is_float() ? choose(is_less(b, a) || is_not_number(a), a, b) : max(a, b);
}

inline Expr lesser_of(const Expr &a, const Expr &b) {
    return a.type().is_float() ? choose(is_less(a, b) || is_not_number(a), a, b) : min(a, b);
}

inline Image real_image(const Image &image, Type real) {
    return image.type() == real ? image : image.with(define("real", cast(real, image.here())));
}

inline Image real_image(const Image &image) {
    return real_image(image, real_type(image.type()));
}

// The last bit of this number is worth 1, as is that of any within kLargestRounded of it.
constexpr float kWholeBits = 0x1.8p23F;
// `rounded` takes any f32 above minus this.
constexpr double kLargestRounded = 0x1p22;

// These are the bits of sqrt(1/2), by which a logarithm brings its argument near 1.
constexpr int kBitsOfRootHalf = 0x3F3504F3;

// Rounds with ties to even. Adding a number whose last bit is worth 1 does that in one step, and
// leaves the integer in the low bits. An f32 saturates, which on a CPU is how vectors are narrowed
// anyway. An f64 must be within the range of `type`.
inline Expr rounded(Type type, const Expr &value) {
    if (value.type().bits() == 64) {
        return cast(type, Halide::reinterpret<uint64_t>(
                              exactly(ir::Call::strict_add, value, Expr(0x1.8p52))));
    }
    const Expr bits =
        Halide::reinterpret<int32_t>(exactly(ir::Call::strict_add, value, kWholeBits));
    return saturating_cast(type, bits - std::bit_cast<int32_t>(kWholeBits));
}

// Converts without rescaling. To an integer it rounds, with ties to even, saturates, and takes NaN
// to 0.
inline Expr to_type(Type type, const Expr &value) {
    if (type.is_float() || type.can_represent(value.type())) {
        return cast(type, value);
    }
    if (!value.type().is_float()) {
        return saturating_cast(type, value);
    }
    const Type real = type.bits() > 16 ? Halide::Float(64) : value.type();
    const Expr wide = cast(real, value);
    const Expr lowest = cast(real, type.min());
    const Expr zero = constant(real, 0);
    if (type.bits() == 64) {
        const Expr whole = max(round(choose(is_not_number(value), zero, wide)), lowest);
        const Expr largest(0x1.FFFFFFFFFFFFFp62);
        return select(is_less(largest, whole), type.max(), cast(type, min(whole, largest)));
    }
    const Expr raised = type.is_uint() ? choose(is_less(zero, wide), wide, zero)
                                       : max(choose(is_not_number(value), zero, wide), lowest);
    return rounded(type, real.bits() == 64 ? min(raised, cast(real, type.max())) : raised);
}

} // namespace sylvite::algorithm
