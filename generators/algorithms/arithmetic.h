// The pipeline language's functions, with NumPy's results for NaN and infinity.
#pragma once

#include "generators/algorithms/numbers.h"

#include <cmath>

namespace sylvite::algorithm {

inline Expr negated(const Expr &a) {
    return exactly(ir::Call::strict_mul, a, constant(a.type(), -1));
}

// Clears the sign bit. Halide's abs of an f64 negates whatever is not above zero, and so zero too.
inline Expr magnitude_of(const Expr &a) {
    const Type bits = Halide::Int(a.type().bits());
    return reinterpret(a.type(), reinterpret(bits, a) & bits.max());
}

// Halide will not compile a division by anything that it has simplified to zero. It does not look
// into a strict product, and the code generator then drops the factor of 1.
inline Expr quotient(const Expr &a, const Expr &b) {
    using ir::Call;
    return exactly(Call::strict_div, a, exactly(Call::strict_mul, b, constant(b.type(), 1)));
}

// These two scale a gradient. A gradient of zero stays zero, even where the slope is NaN or
// infinite.
inline Expr multiply_no_nan(const Expr &gradient, const Expr &factor) {
    return choose(is_equal(gradient, constant(gradient.type(), 0)), gradient,
                  exactly(ir::Call::strict_mul, gradient, factor));
}

inline Expr divide_no_nan(const Expr &gradient, const Expr &divisor) {
    return choose(is_equal(gradient, constant(gradient.type(), 0)), gradient,
                  quotient(gradient, divisor));
}

// Halide's f32 polynomials are right only for finite, normal numbers. f64 goes to the C library.
inline Expr exp_of(const Expr &a) {
    if (a.type().bits() == 64) {
        return exp(a);
    }
    // exp(a) is computed as exp(a / 2) squared. The square can be denormal or near the largest
    // float, where Halide's polynomial is wrong.
    const Expr root = exp(clamp(choose(is_not_number(a), 0.0F, a), -110.0F, 100.0F) * 0.5F);
    return choose(is_not_number(a), a, exactly(ir::Call::strict_mul, root, root));
}

inline Expr log_of(const Expr &a) {
    if (a.type().bits() == 64) {
        return log(a);
    }
    const Expr is_tiny = is_less(a, 0x1p-100F);
    const Expr usual =
        log(select(is_tiny, a * 0x1p50F, a)) - select(is_tiny, 50 * std::log(2.0F), 0.0F);
    return choose(is_less(0.0F, a) && is_less(a, INFINITY), usual,
                  choose(is_equal(a, 0.0F), -INFINITY, choose(is_less(a, 0.0F), NAN, a)));
}

inline Expr power_of(const Expr &a, const Expr &b) {
    using ir::Call;
    if (a.type().bits() == 64) {
        return Call::make(a.type(), "pow_f64", {a, b}, Call::PureExtern);
    }
    const Expr size = exp_of(exactly(Call::strict_mul, b, log_of(abs(a))));
    const Expr is_whole = is_equal(floor(b), b);
    const Expr is_odd = is_whole && !is_equal(floor(b * 0.5F), b * 0.5F);
    const Expr of_negative = choose(is_whole || is_equal(a, -INFINITY) || is_equal(a, 0.0F),
                                    choose(is_odd, negated(size), size), NAN);
    const Expr is_one = is_equal(b, 0.0F) || is_equal(a, 1.0F) ||
                        (is_equal(a, -1.0F) && is_equal(abs(b), INFINITY));
    return choose(is_one, 1.0F, choose(Halide::reinterpret<int32_t>(a) < 0, of_negative, size));
}

// Raises `a` to a literal power. Small whole powers become products.
inline Expr power_of(const Expr &a, double exponent) {
    using ir::Call;
    const Expr one = constant(a.type(), 1);
    if (exponent == 0.5) {
        return sqrt(a);
    }
    if (exponent != std::trunc(exponent) || std::abs(exponent) > 8) {
        return power_of(a, constant(a.type(), exponent));
    }
    Expr product = one;
    for (int i = 0; i < std::abs(exponent); ++i) {
        product = i == 0 ? a : exactly(Call::strict_mul, product, a);
    }
    return exponent < 0 ? quotient(one, product) : product;
}

} // namespace sylvite::algorithm
