// This is IEEE arithmetic on f64 that uses only integers. Each number is the u64 of its bits, and
// each result is rounded to nearest, with ties to even, so it is what hardware would give.
//
// An operation takes its operands apart, works out an integer result with a few bits to spare, and
// rounds that once. Bits that are dropped on the way leave a sticky bit in the lowest place.
#pragma once

#include "generators/algorithms/halide_internal.h"

#include <bit>

namespace sylvite::gpu::soft {

using Halide::cast;
using Halide::Expr;

// A binary format has this many bits in each field, after its sign.
struct Format {
    int exponent_bits, fraction_bits;

    [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    [[nodiscard]] constexpr uint64_t sign() const {
        return uint64_t{1} << (exponent_bits + fraction_bits);
    }
    // This is the leading bit that a normal number leaves out.
    [[nodiscard]] constexpr uint64_t hidden() const { return uint64_t{1} << fraction_bits; }
    [[nodiscard]] constexpr uint64_t infinity() const { return sign() - hidden(); }
    [[nodiscard]] constexpr uint64_t not_number() const { return infinity() + hidden() / 2; }
};

constexpr Format kSingle{8, 23};
constexpr Format kDouble{11, 52};

inline Expr word(uint64_t bits) {
    return Expr(bits);
}

inline Expr number(double value) {
    return word(std::bit_cast<uint64_t>(value));
}

inline Expr sign_of(const Expr &a) {
    return a & word(kDouble.sign());
}

inline Expr magnitude(const Expr &a, Format format = kDouble) {
    return a & word(format.sign() - 1);
}

inline Expr is_zero(const Expr &a) {
    return magnitude(a) == 0;
}

inline Expr is_infinite(const Expr &a) {
    return magnitude(a) == word(kDouble.infinity());
}

inline Expr is_not_number(const Expr &a) {
    return magnitude(a) > word(kDouble.infinity());
}

inline Expr shift_count(const Expr &count) {
    return cast<uint64_t>(clamp(count, 0, 63));
}

inline Expr sticky_bit(const Expr &is_inexact) {
    return select(is_inexact, word(1), word(0));
}

inline Expr sticky_shift(const Expr &value, const Expr &count) {
    const Expr kept = value >> shift_count(count);
    return kept | sticky_bit(kept << shift_count(count) != value);
}

// Returns the place of the highest bit that is set. Halide cannot count leading zeros in OpenCL, so
// this reads the exponent of an f32, after clearing the bits that could round it up.
inline Expr top_bit(const Expr &value) {
    const Expr spaced = (value & ~(value >> 1)) | 1;
    return (Halide::reinterpret<int32_t>(cast<float>(spaced)) >> 23) - 127;
}

// A finite number's magnitude is significand * 2^exponent.
struct Parts {
    Expr significand, exponent;

    // Moves the highest bit to `place`, which must not be below it.
    [[nodiscard]] Parts normalized(int place) const {
        const Expr by = place - top_bit(significand);
        return {significand << shift_count(by), exponent - by};
    }
};

inline Parts parts_of(const Expr &a, Format format = kDouble) {
    const Expr field = cast<int32_t>(magnitude(a, format) >> format.fraction_bits);
    return {(a & word(format.hidden() - 1)) | select(field > 0, word(format.hidden()), word(0)),
            max(field, 1) - format.bias() - format.fraction_bits};
}

// Returns the bits of the nearest magnitude. The significand must be below 2^63.
inline Expr nearest(const Parts &exact, Format format = kDouble) {
    constexpr int kTop = 62;
    const Parts high = exact.normalized(kTop);
    const Expr field = high.exponent + kTop + format.bias();
    const Expr held = sticky_shift(high.significand, 1 - field);
    const int spare = kTop - format.fraction_bits;
    const Expr kept =
        (held + word((uint64_t{1} << (spare - 1)) - 1) + ((held >> spare) & 1)) >> spare;
    // The hidden bit adds one to the field, and so does a carry out of the fraction.
    const Expr below = cast<uint64_t>(clamp(field - 1, 0, 2 * format.bias()));
    return select(exact.significand == 0, word(0),
                  min((below << format.fraction_bits) + kept, word(format.infinity())));
}

inline Expr sum(const Expr &a, const Expr &b) {
    constexpr int kGuardBits = 9;
    const Expr swaps = magnitude(a) < magnitude(b);
    const Expr large = select(swaps, b, a);
    const Parts first = parts_of(large);
    const Parts second = parts_of(select(swaps, a, b));
    const Expr whole = first.significand << kGuardBits;
    const Expr aligned =
        sticky_shift(second.significand << kGuardBits, first.exponent - second.exponent);
    const Expr total = select(sign_of(a ^ b) == 0, whole + aligned, whole - aligned);
    const Expr finite =
        sign_of(select(total == 0, a & b, large)) | nearest({total, first.exponent - kGuardBits});
    return select(magnitude(large) < word(kDouble.infinity()), finite,
                  (a ^ b) == word(kDouble.sign()), word(kDouble.not_number()), large);
}

inline Expr difference(const Expr &a, const Expr &b) {
    return sum(a, b ^ word(kDouble.sign()));
}

inline Expr product(const Expr &a, const Expr &b) {
    const Parts first = parts_of(a).normalized(62);
    const Parts second = parts_of(b).normalized(62);
    const auto low = [](const Expr &value) { return value & word(UINT32_MAX); };
    const Expr &p = first.significand;
    const Expr &q = second.significand;
    const Expr bottom = low(p) * low(q);
    const Expr middle = (p >> 32) * low(q) + low(p) * (q >> 32) + (bottom >> 32);
    const Expr top =
        ((p >> 32) * (q >> 32) + (middle >> 32)) | sticky_bit(low(middle | bottom) != 0);
    const Expr overflows = is_infinite(a) || is_infinite(b);
    return select(is_not_number(a) || is_not_number(b) || (overflows && (is_zero(a) || is_zero(b))),
                  word(kDouble.not_number()),
                  sign_of(a ^ b) | select(overflows, word(kDouble.infinity()),
                                          nearest({top, first.exponent + second.exponent + 64})));
}

// `divisor` must not be zero.
inline Expr whole_quotient(const Expr &dividend, const Expr &divisor) {
    return ir::Call::make(dividend.type(), ir::Call::div_round_to_zero, {dividend, divisor},
                          ir::Call::PureIntrinsic);
}

// This is long division, with as many bits at a step as a u64 has room for.
inline Expr quotient(const Expr &a, const Expr &b) {
    constexpr int kSteps = 5;
    constexpr int kBitsInStep = 11;
    const Parts first = parts_of(a).normalized(kDouble.fraction_bits);
    const Parts second = parts_of(b).normalized(kDouble.fraction_bits);
    const Expr divisor = second.significand | word(kDouble.hidden());
    Expr rest = first.significand;
    Expr digits = word(0);
    for (int step = 0; step < kSteps; ++step) {
        const Expr digit = whole_quotient(rest << kBitsInStep, divisor);
        rest = (rest << kBitsInStep) - digit * divisor;
        digits = (digits << kBitsInStep) + digit;
    }
    const Expr finite = nearest({digits << 1 | sticky_bit(rest != 0),
                                 first.exponent - second.exponent - kSteps * kBitsInStep - 1});
    return select(is_not_number(a) || is_not_number(b) || (is_zero(a) && is_zero(b)) ||
                      (is_infinite(a) && is_infinite(b)),
                  word(kDouble.not_number()),
                  sign_of(a ^ b) | select(is_infinite(a) || is_zero(b), word(kDouble.infinity()),
                                          is_infinite(b), word(0), finite));
}

// An f32 gives the first bits of the root, and two steps of Newton's method the rest. Each step
// gives the root rounded down, or one more than that.
inline Expr square_root(const Expr &a) {
    const Parts given = parts_of(a).normalized(60);
    const Expr is_odd = given.exponent & 1;
    const Expr square = (given.significand | word(uint64_t{1} << 60)) << shift_count(is_odd);
    const Expr guess = cast<uint64_t>(sqrt(cast<float>(square)));
    const Expr near = (guess + whole_quotient(square, guess)) >> 1;
    const Expr high = near - sticky_bit(near * near > square);
    constexpr int kMoreBits = 26;
    const Expr closer =
        (high << kMoreBits) + whole_quotient((square - high * high) << kMoreBits, 2 * high);
    // The difference is small, so it survives although both of its terms wrap.
    const Expr rest = cast<int64_t>((square << (2 * kMoreBits)) - closer * closer);
    const Expr root = (closer - sticky_bit(rest < 0)) | sticky_bit(rest != 0);
    return select(is_zero(a) || a == word(kDouble.infinity()), a, a > word(kDouble.infinity()),
                  word(kDouble.not_number()),
                  nearest({root, (given.exponent - is_odd) / 2 - kMoreBits}));
}

// Returns an i64 in the order of the numbers, which is the same for both zeros.
inline Expr key_of(const Expr &a) {
    const Expr size = cast<int64_t>(magnitude(a));
    return select(sign_of(a) == 0, size, -size);
}

inline Expr is_less(const Expr &a, const Expr &b) {
    return key_of(a) < key_of(b) && !is_not_number(a) && !is_not_number(b);
}

inline Expr is_equal(const Expr &a, const Expr &b) {
    return key_of(a) == key_of(b) && !is_not_number(a);
}

inline Expr truncated(const Expr &a) {
    const Expr places = -parts_of(a).exponent;
    return select(places > kDouble.fraction_bits, sign_of(a),
                  a >> shift_count(places) << shift_count(places));
}

inline Expr floored(const Expr &a) {
    const Expr whole = truncated(a);
    return select(whole != a && sign_of(a) != 0, sum(whole, number(-1)), whole);
}

// Ties go to even.
inline Expr rounded(const Expr &a) {
    const Expr whole_bits = number(0x1p52);
    return select(magnitude(a) < whole_bits,
                  sign_of(a) | difference(sum(magnitude(a), whole_bits), whole_bits), a);
}

inline Expr reformatted(const Expr &a, Format from, Format to) {
    const Expr size = magnitude(a, from);
    return select((a & word(from.sign())) == 0, word(0), word(to.sign())) |
           select(size < word(from.infinity()), nearest(parts_of(a, from), to),
                  size == word(from.infinity()), word(to.infinity()), word(to.not_number()));
}

// `value` is an f32, an integer or a boolean.
inline Expr widened(const Expr &value) {
    if (value.type().is_float()) {
        return reformatted(cast<uint64_t>(Halide::reinterpret<uint32_t>(value)), kSingle, kDouble);
    }
    const Expr bits = cast<uint64_t>(value);
    const Expr sign = value.type().is_int() ? sign_of(bits) : word(0);
    // A compiler would turn a choice of sign into an intrinsic that Oclgrind does not have.
    const Expr size = value.type().is_int() ? abs(cast<int64_t>(value)) : bits;
    const Expr excess = value.type().bits() < 64 ? Expr(0) : cast<int32_t>(size >> 63);
    return sign | nearest({sticky_shift(size, excess), excess});
}

// `type` is f32, or an integer that can hold the whole part of `a`.
inline Expr narrowed(Halide::Type type, const Expr &a) {
    if (type.is_float()) {
        return reinterpret(type, cast<uint32_t>(reformatted(a, kDouble, kSingle)));
    }
    const Parts given = parts_of(a);
    const Expr size = given.significand >> shift_count(-given.exponent)
                                               << shift_count(given.exponent);
    return cast(type, select(sign_of(a) == 0, size, 0 - size));
}

} // namespace sylvite::gpu::soft
