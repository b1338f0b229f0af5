// A pair of f32 holds a number to about 46 bits, as a rounded value and what rounding took from it.
// Devices use pairs where a CPU has f64. Only `high` means anything once it is not finite.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

// This says how an algorithm gets more precision than one f32 has.
enum class Precision : uint8_t { f64, pairs };

struct FloatPair {
    Expr high, low = 0.0F;

    // `value` is an f64.
    static FloatPair nearest(const Expr &value) {
        // Halide would drop a cast to f32 and back, so the bits that an f32 lacks are cleared.
        const Expr kept =
            Halide::reinterpret<double>(Halide::reinterpret<uint64_t>(value) >> 29 << 29);
        return {cast<float>(kept), cast<float>(exactly(ir::Call::strict_sub, value, kept))};
    }
};

// Returns a + b exactly, by Knuth's two-sum.
inline FloatPair two_sum(const Expr &a, const Expr &b) {
    const auto minus = [](const Expr &p, const Expr &q) {
        return exactly(ir::Call::strict_sub, p, q);
    };
    const Expr sum = exactly(ir::Call::strict_add, a, b);
    const Expr from_b = minus(sum, a);
    return {sum, exactly(ir::Call::strict_add, minus(a, minus(sum, from_b)), minus(b, from_b))};
}

inline FloatPair operator+(const FloatPair &a, const FloatPair &b) {
    const FloatPair sum = two_sum(a.high, b.high);
    return {sum.high, sum.low + (a.low + b.low)};
}

inline FloatPair operator-(const FloatPair &a, const FloatPair &b) {
    return a + FloatPair{-b.high, -b.low};
}

// The factors are cut into halves of 12 bits. Their products are exact, and so are the same whether
// or not a device's compiler fuses them with the sums that follow.
inline FloatPair operator*(const FloatPair &a, const FloatPair &b) {
    const auto halves = [](const Expr &whole) {
        const Expr upper =
            Halide::reinterpret<float>(Halide::reinterpret<uint32_t>(whole) >> 12 << 12);
        return FloatPair{upper, exactly(ir::Call::strict_sub, whole, upper)};
    };
    const FloatPair p = halves(a.high);
    const FloatPair q = halves(b.high);
    const FloatPair first = two_sum(p.high * q.high, p.high * q.low);
    const FloatPair second = two_sum(first.high, p.low * q.high);
    const Expr small = p.low * q.low + first.low + second.low;
    return {second.high, small + (a.high * b.low + a.low * (b.high + b.low))};
}

// Returns the same number with as much of it in `high` as fits, which a sum that cancels needs.
inline FloatPair normalized(const FloatPair &a) {
    return two_sum(a.high, a.low);
}

// Both must be normalized.
inline FloatPair operator/(const FloatPair &a, const FloatPair &b) {
    const Expr first = exactly(ir::Call::strict_div, a.high, b.high);
    const FloatPair rest = a + FloatPair{-first} * b;
    return {first, exactly(ir::Call::strict_div, exactly(ir::Call::strict_add, rest.high, rest.low),
                           b.high)};
}

// A pair is one u64 while an update carries it, since Halide does not see which entries of a tuple
// strict arithmetic reads.
inline Expr packed(const FloatPair &a) {
    const auto bits = [](const Expr &part) {
        return cast<uint64_t>(Halide::reinterpret<uint32_t>(part));
    };
    return bits(a.high) << 32 | bits(a.low);
}

inline FloatPair unpacked(const Expr &bits) {
    return {Halide::reinterpret<float>(cast<uint32_t>(bits >> 32)),
            Halide::reinterpret<float>(cast<uint32_t>(bits))};
}

// Adds two packed pairs.
inline Expr packed_sum(const Expr &a, const Expr &b) {
    return packed(normalized(unpacked(a) + unpacked(b)));
}

// Adds `term` by Kahan's method, which keeps `high` within a unit or so of the exact sum.
inline FloatPair compensated_sum(const FloatPair &sum, const Expr &term) {
    using ir::Call;
    const Expr owed = exactly(Call::strict_add, term, sum.low);
    const Expr high = exactly(Call::strict_add, sum.high, owed);
    const Expr low = exactly(Call::strict_sub, owed, exactly(Call::strict_sub, high, sum.high));
    return {high, choose(is_finite_number(high), low, 0.0F)};
}

} // namespace sylvite::algorithm
