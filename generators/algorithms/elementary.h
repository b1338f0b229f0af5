// More of the pipeline language's functions, with NumPy's results for NaN and infinity. An f32 is
// computed in vectors, where Halide would call the C library for each element.
#pragma once

#include "generators/algorithms/arithmetic.h"

namespace sylvite::algorithm {

inline Expr has_sign_bit(const Expr &a) {
    return reinterpret(Halide::Int(a.type().bits()), a) < 0;
}

// `size` must not be negative.
inline Expr with_sign_of(const Expr &a, const Expr &size) {
    const Type bits = Halide::Int(a.type().bits());
    return reinterpret(a.type(), reinterpret(bits, size) | (reinterpret(bits, a) & bits.min()));
}

// The coefficients start with the constant one.
inline Expr polynomial(const Expr &a, const std::vector<double> &coefficients) {
    Expr sum;
    for (const double coefficient : std::views::reverse(coefficients)) {
        sum = sum.defined() ? sum * a + constant(a.type(), coefficient)
                            : constant(a.type(), coefficient);
    }
    return sum;
}

struct FlooredDivision {
    Expr quotient, remainder;
};

// Returns what rounding takes from the product of two f64, by Dekker's method.
inline Expr product_error(const Expr &a, const Expr &b) {
    using ir::Call;
    const auto times = [](const Expr &p, const Expr &q) { return exactly(Call::strict_mul, p, q); };
    const auto less = [](const Expr &p, const Expr &q) { return exactly(Call::strict_sub, p, q); };
    const auto upper_half = [](const Expr &whole) {
        return Halide::reinterpret<double>(Halide::reinterpret<uint64_t>(whole) >> 27 << 27);
    };
    const Expr high_a = upper_half(a);
    const Expr high_b = upper_half(b);
    Expr error = less(times(high_a, high_b), times(a, b));
    for (const Expr &part : {times(high_a, less(b, high_b)), times(less(a, high_a), high_b),
                             times(less(a, high_a), less(b, high_b))}) {
        error = exactly(Call::strict_add, error, part);
    }
    return choose(is_finite_number(error), error, Expr(0.0));
}

// A quotient may round up to a whole number, which only an exact remainder shows. An f32 that is
// divided by a whole literal needs none of that.
inline FlooredDivision floored_division(const Expr &a, const Expr &b, bool has_whole_divisor) {
    using ir::Call;
    const Type wide = has_whole_divisor ? a.type() : Halide::Float(64);
    const Expr dividend = cast(wide, a);
    const Expr divisor = cast(wide, b);
    const Expr zero = constant(wide, 0);
    const Expr guess = floor(quotient(dividend, divisor));
    Expr rest = exactly(Call::strict_sub, dividend, multiply_no_nan(guess, divisor));
    rest =
        wide.bits() == 64 ? exactly(Call::strict_sub, rest, product_error(guess, divisor)) : rest;
    const Expr is_over = (is_less(rest, zero) && is_less(zero, divisor)) ||
                         (is_less(zero, rest) && is_less(divisor, zero));
    const Expr is_defined = is_finite_number(dividend) || is_equal(divisor, zero);
    const Expr floored =
        choose(is_over, exactly(Call::strict_sub, guess, constant(wide, 1)), guess);
    return {cast(a.type(), choose(is_defined, floored, constant(wide, NAN))),
            cast(a.type(), choose(is_over, exactly(Call::strict_add, rest, divisor), rest))};
}

inline Expr signed_cube_root(const Expr &a) {
    const Expr size = magnitude_of(a);
    if (a.type().bits() == 32) {
        return with_sign_of(a, cube_root(size));
    }
    // One step of Newton's method removes the error of the exponent, which is not quite a third.
    const Expr guess = power_of(size, constant(a.type(), 1.0 / 3));
    const Expr better =
        guess + exactly(ir::Call::strict_sub, quotient(size, guess * guess), guess) / 3;
    const Expr is_ordinary = is_less(constant(a.type(), 0), size) && is_finite_number(size);
    return with_sign_of(a, choose(is_ordinary, better, size));
}

// The sides are scaled by a power of two wherever their squares might overflow or vanish.
inline Expr hypotenuse(const Expr &a, const Expr &b) {
    using ir::Call;
    const auto number = [&](double value) { return constant(a.type(), value); };
    const double far = a.type().bits() == 32 ? 0x1p50 : 0x1p500;
    const double step = a.type().bits() == 32 ? 0x1p90 : 0x1p600;
    const Expr longer = greater_of(magnitude_of(a), magnitude_of(b));
    const auto by_size = [&](double if_far) {
        return select(is_less(number(far), longer), number(if_far),
                      is_less(longer, number(1 / far)), number(1 / if_far), number(1));
    };
    const auto square = [&](const Expr &side) {
        const Expr scaled = exactly(Call::strict_mul, side, by_size(1 / step));
        return exactly(Call::strict_mul, scaled, scaled);
    };
    const Expr infinity = number(INFINITY);
    return choose(is_equal(magnitude_of(a), infinity) || is_equal(magnitude_of(b), infinity),
                  infinity,
                  exactly(Call::strict_mul, sqrt(exactly(Call::strict_add, square(a), square(b))),
                          by_size(step)));
}

// It is exact for a power of two.
inline Expr log2_of(const Expr &a) {
    const Type bits = Halide::UInt(a.type().bits());
    const Expr value =
        exactly(ir::Call::strict_mul, log_of(a), constant(a.type(), std::numbers::log2e));
    const Expr fraction = reinterpret(bits, a) << (a.type().bits() == 32 ? 9 : 12);
    return choose(fraction == 0, round(value), value);
}

// An angle is a number of quarter turns, as a u32, and a rest of at most pi / 4 either way.
struct ReducedAngle {
    Expr quarters, rest;
};

inline ReducedAngle reduced_in_f64(const Expr &a) {
    using ir::Call;
    const Expr wide = cast<double>(a);
    const Expr rounder(0x1.8p52);
    const Expr shifted = exactly(Call::strict_add, wide * Expr(2 / std::numbers::pi), rounder);
    const Expr turns = exactly(Call::strict_sub, shifted, rounder);
    // This is pi / 2 to so few bits that its product with `turns` is exact, up to 2^29 of them.
    constexpr double kShortHalfPi = 0x1.921FB4p0;
    const Expr rest =
        exactly(Call::strict_sub, exactly(Call::strict_sub, wide, turns * Expr(kShortHalfPi)),
                turns * Expr(std::numbers::pi / 2 - kShortHalfPi + 6.123233995736766e-17));
    return {cast<uint32_t>(Halide::reinterpret<uint64_t>(shifted)), cast<float>(rest)};
}

// This is Payne and Hanek's method. The significand is multiplied by those 96 bits of 2 / pi that
// decide the quadrant and the rest, which gives both in fixed point.
inline ReducedAngle reduced_in_integers(const Expr &a) {
    const Expr upper(uint64_t{0xA2F9836E4E441529});
    const Expr lower(uint64_t{0xFC2757D1F534DDC0});
    const Expr bits = Halide::reinterpret<int32_t>(a);
    const Expr significand = cast<uint64_t>((bits & 0x7FFFFF) | 0x800000);
    const Expr skipped = cast<uint64_t>(clamp(184 - ((bits >> 23) & 0xFF), 0, 63));
    const Expr tail = lower >> skipped | upper << 1 << (63 - skipped);
    const Expr size = significand * (upper >> skipped << 32 | tail >> 32) +
                      (significand * cast<uint32_t>(tail) >> 32);
    const Expr turns = select(bits < 0, 0 - size, size);
    const Expr rest = cast<float>(Halide::reinterpret<int64_t>(turns << 2)) *
                      static_cast<float>(std::numbers::pi * 0x1p-65);
    const Expr is_small = is_less(abs(a), 0.75F);
    return {select(is_small, 0, cast<uint32_t>(((turns >> 61) + 1) >> 1)),
            choose(is_small, a, rest)};
}

// Returns the sine of an f32 that is `quarters` quarter turns further on. The nearest multiple of
// pi / 2 is taken off, and leaves an angle for which a few terms of the series are enough.
inline Expr turned_sine(const Expr &a, int quarters, bool has_f64) {
    const ReducedAngle reduced = has_f64 ? reduced_in_f64(a) : reduced_in_integers(a);
    const Expr angle = clamp(reduced.rest, -1.0F, 1.0F);
    const Expr square = angle * angle;
    const Expr sine =
        angle * polynomial(square, {1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880});
    const Expr cosine =
        polynomial(square, {1, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800});
    const Expr quadrant = reduced.quarters + quarters;
    const Expr bits = Halide::reinterpret<uint32_t>(choose((quadrant & 1) == 0, sine, cosine));
    return choose(is_finite_number(a), Halide::reinterpret<float>(bits ^ ((quadrant >> 1) << 31)),
                  NAN);
}

// The smaller of the two over the larger is brought within tan(pi / 8) of zero, for Gregory's
// series.
inline Expr angle_of(const Expr &rise, const Expr &run) {
    using std::numbers::pi_v;
    if (rise.type().bits() == 64) {
        return atan2(rise, run);
    }
    const Expr is_steep = is_less(magnitude_of(run), magnitude_of(rise));
    const Expr larger = choose(is_steep, magnitude_of(rise), magnitude_of(run));
    const Expr smaller = choose(is_steep, magnitude_of(run), magnitude_of(rise));
    const Expr slope = choose(is_equal(larger, 0.0F), 0.0F,
                              choose(is_equal(smaller, larger), 1.0F, quotient(smaller, larger)));
    const Expr is_turned = is_less(std::numbers::sqrt2_v<float> - 1, slope);
    const Expr near = choose(is_turned, quotient(slope - 1, slope + 1), slope);
    const Expr series = near * polynomial(near * near, {1, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9,
                                                        -1.0 / 11, 1.0 / 13, -1.0 / 15, 1.0 / 17});
    const Expr octant = series + select(is_turned, pi_v<float> / 4, 0.0F);
    const Expr quadrant = choose(is_steep, pi_v<float> / 2 - octant, octant);
    const Expr size = choose(has_sign_bit(run), pi_v<float> - quadrant, quadrant);
    return choose(is_not_number(rise) || is_not_number(run), NAN,
                  with_sign_of(rise, magnitude_of(size)));
}

inline Expr sigmoid_of(const Expr &a) {
    const Expr one = constant(a.type(), 1);
    return quotient(one, exactly(ir::Call::strict_add, exp_of(negated(a)), one));
}

// Near zero the usual formula cancels, so its series takes over.
inline Expr tanh_of(const Expr &a) {
    using ir::Call;
    if (a.type().bits() == 64) {
        return tanh(a);
    }
    const Expr size = magnitude_of(a);
    const Expr power = exp_of(exactly(Call::strict_mul, size, 2.0F));
    const Expr usual =
        exactly(Call::strict_sub, 1.0F, quotient(2.0F, exactly(Call::strict_add, power, 1.0F)));
    const Expr series =
        size * polynomial(size * size, {1, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835,
                                        -1382.0 / 155925, 21844.0 / 6081075});
    return choose(is_not_number(a), a, with_sign_of(a, choose(is_less(size, 0.5F), series, usual)));
}

} // namespace sylvite::algorithm
