// The pipeline language's functions, with NumPy's results for NaN and infinity.
#pragma once

#include "generators/algorithms/numbers.h"

#include <cmath>
#include <ranges>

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

// Returns the cube root of an f32 that is not negative. A third of its exponent gives a guess r at
// the inverse root, within 4%. Then the root is a r^2 (1 - e)^(-2/3), where e = 1 - a r^3, and six
// terms of the binomial series are enough.
inline Expr cube_root(const Expr &a) {
    using ir::Call;
    const Expr is_tiny = is_less(a, 0x1p-100F);
    const Expr normal = exactly(Call::strict_mul, a, select(is_tiny, 0x1p48F, 1.0F));
    constexpr float kBitsOfGuess = 0x54A21D00;
    const Expr guess = Halide::reinterpret<float>(
        cast<int32_t>(kBitsOfGuess - cast<float>(Halide::reinterpret<int32_t>(normal)) / 3));
    const Expr root = exactly(Call::strict_mul, exactly(Call::strict_mul, normal, guess), guess);
    const Expr error = 1 - root * guess;
    std::array<double, 7> terms{1};
    for (int k = 1; k < std::ssize(terms); ++k) {
        terms.at(k) = terms.at(k - 1) * (k - 1.0 / 3) / k;
    }
    Expr series = 0.0F;
    for (const double term : std::views::reverse(terms)) {
        series = series * error + static_cast<float>(term);
    }
    const Expr scale = select(is_tiny, 0x1p-16F, 1.0F);
    return choose(is_less(a, INFINITY), root * series * scale, a);
}

inline Expr product_of(const Expr &factor, int count, Expr product = {}) {
    for (int i = 0; i < count; ++i) {
        product = product.defined() ? exactly(ir::Call::strict_mul, product, factor) : factor;
    }
    return product;
}

// Raises `a` to a literal power. A small one that is whole becomes a product, and one of halves,
// thirds or quarters a product with roots.
inline Expr power_of(const Expr &a, double exponent) {
    const Expr one = constant(a.type(), 1);
    const double size = std::abs(exponent);
    const auto signed_power = [&](const Expr &power) {
        return exponent < 0 ? quotient(one, power) : power;
    };
    if (exponent == 0.5) {
        return sqrt(a);
    }
    if (size == std::trunc(size) && size <= 8) {
        return size == 0 ? one : signed_power(product_of(a, static_cast<int>(size)));
    }
    for (const int degree : {2, 3, 4}) {
        const double parts = std::round(size * degree);
        if (a.type().bits() == 32 && size < 4 && std::fmod(parts, degree) != 0 &&
            static_cast<float>(parts / degree) == static_cast<float>(size)) {
            const Expr base = magnitude_of(a);
            const Expr root = degree == 3 ? cube_root(base) : sqrt(degree == 2 ? base : sqrt(base));
            const int count = static_cast<int>(parts);
            const Expr power = product_of(root, count % degree, product_of(base, count / degree));
            return choose(is_less(a, 0.0F) && is_less(base, INFINITY), NAN, signed_power(power));
        }
    }
    return power_of(a, constant(a.type(), exponent));
}

} // namespace sylvite::algorithm
