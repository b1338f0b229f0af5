// The pipeline language's functions, with NumPy's results for NaN and infinity.
#pragma once

#include "generators/algorithms/numbers.h"

#include <cmath>
#include <numbers>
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

// This is one comparison of an f32's bits. LLVM would make a slow test of class of two comparisons.
inline Expr is_positive_and_finite(const Expr &a) {
    constexpr int kLowestOfExponent = 1 << 23;
    return Halide::reinterpret<int32_t>(Halide::reinterpret<uint32_t>(a) + kLowestOfExponent) >
           kLowestOfExponent;
}

// Halide's own exp and log of an f32 are right only for finite, normal numbers, and are slower than
// these two. An f64 goes to the C library.
//
// exp(a) is 2^k exp(r), for the whole k that leaves the smallest r. The power of two is applied in
// halves, as it may itself be beyond the normal numbers.
inline Expr exp_of(const Expr &a) {
    using Halide::reinterpret;
    using ir::Call;
    if (a.type().bits() == 64) {
        return exp(a);
    }
    const Expr bounded = clamp(a, -104.0F, 89.0F);
    const Expr shifted =
        exactly(Call::strict_add, bounded * std::numbers::log2e_v<float>, kWholeBits);
    const Expr k = exactly(Call::strict_sub, shifted, kWholeBits);
    // This is ln(2) to so few bits that its product with k is exact.
    constexpr float kShortLn2 = 0x1.62Ep-1F;
    const Expr r = exactly(Call::strict_sub, bounded, k * kShortLn2) -
                   k * static_cast<float>(std::numbers::ln2 - kShortLn2);
    const Expr square = r * r;
    const Expr even = 0.5F + square * (1.0F / 24 + square * (1.0F / 720));
    const Expr odd = 1.0F / 6 + square * (1.0F / 120 + square * (1.0F / 5040));
    const Expr series = exactly(Call::strict_add, r + square * (even + r * odd), 1.0F);
    const Expr bits = reinterpret<uint32_t>(shifted);
    const Expr half = bits >> 1;
    const Expr usual =
        exactly(Call::strict_mul, reinterpret<float>(reinterpret<uint32_t>(series) + (half << 23)),
                reinterpret<float>((bits - half + 127) << 23));
    return choose(is_not_number(a), a, usual);
}

// With a = 2^k (1 + f) and s = f / (2 + f), ln(1 + f) is 2 atanh(s). The first term of that series,
// 2 s, is written as f - s f, so that its larger part is exact.
inline Expr log_of(const Expr &a) {
    using Halide::reinterpret;
    using ir::Call;
    if (a.type().bits() == 64) {
        return log(a);
    }
    const Expr is_tiny = is_less(a, 0x1p-100F);
    const Expr bits =
        reinterpret<uint32_t>(exactly(Call::strict_mul, a, select(is_tiny, 0x1p50F, 1.0F)));
    const Expr k = reinterpret<int32_t>(bits - kBitsOfRootHalf) >> 23;
    const Expr near_one = reinterpret<float>(bits - (reinterpret<uint32_t>(k) << 23));
    const Expr f = exactly(Call::strict_sub, near_one, 1.0F);
    const Expr s = exactly(Call::strict_div, f, near_one + 1);
    const Expr z = s * s;
    const Expr series = 2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9)));
    const Expr usual = cast<float>(k - select(is_tiny, 50, 0)) * std::numbers::ln2_v<float> + f -
                       s * (f - z * series);
    return choose(is_positive_and_finite(a), usual,
                  choose(is_equal(a, 0.0F), -INFINITY, choose(is_less(a, 0.0F), NAN, a)));
}

// This leaves out the special cases of a power. It is right for an f32 `a` that is not negative and
// a finite `b` that is not zero.
inline Expr plain_power(const Expr &a, const Expr &b) {
    return exp_of(exactly(ir::Call::strict_mul, b, log_of(a)));
}

inline Expr power_of(const Expr &a, const Expr &b) {
    using ir::Call;
    if (a.type().bits() == 64) {
        return Call::make(a.type(), "pow_f64", {a, b}, Call::PureExtern);
    }
    const Expr size = plain_power(magnitude_of(a), b);
    const Expr is_whole = is_equal(floor(b), b);
    const Expr is_odd = is_whole && !is_equal(floor(b * 0.5F), b * 0.5F);
    const Expr of_negative = choose(is_whole || !is_positive_and_finite(magnitude_of(a)),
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
    // The logarithm of a negative number is NaN already, but a power of minus infinity is not.
    if (const auto single = static_cast<float>(exponent);
        a.type().bits() == 32 && std::isfinite(single) && single != std::trunc(single)) {
        return plain_power(choose(is_equal(a, -INFINITY), INFINITY, a), single);
    }
    return power_of(a, constant(a.type(), exponent));
}

} // namespace sylvite::algorithm
