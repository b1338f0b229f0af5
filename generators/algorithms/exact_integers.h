// The arithmetic of indices, which never wraps. The caller chooses a type that holds the result,
// and where not even 64 bits do, the result saturates near 2^62.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

// The sum or the difference of two such numbers fits 64 bits.
inline Expr within_62_bits(const Expr &a) {
    const Expr limit((int64_t{1} << 62) - 1);
    return clamp(a, -limit, limit);
}

// The product is taken in unsigned integers, whose overflow has a meaning.
inline Expr saturating_product(const Expr &a, const Expr &b) {
    const Expr rough = cast<float>(a) * cast<float>(b);
    const Expr limit(int64_t{1} << 62);
    return select(rough > 0x1p62F, limit, rough < -0x1p62F, -limit,
                  Halide::reinterpret<int64_t>(cast<uint64_t>(a) * cast<uint64_t>(b)));
}

// Halide's remainder is never negative, where this one has the sign of the divisor. Both give 0 for
// a divisor of 0.
inline Expr floored_quotient(const Expr &a, const Expr &b, bool may_be_negative) {
    return may_be_negative ? select(b < 0, -a, a) / max(b, -b) : a / b;
}

inline Expr floored_remainder(const Expr &a, const Expr &b, bool may_be_negative) {
    return may_be_negative ? select(b < 0, -(-a % -b), a % b) : a % b;
}

// A float that is whole as an index. NaN counts as lying far below.
inline Expr as_index(const Expr &whole, double farthest) {
    const Expr low = constant(whole.type(), -farthest);
    const Expr high = constant(whole.type(), farthest);
    const Expr raised = choose(is_less(low, whole), whole, low);
    return cast<int32_t>(choose(is_less(raised, high), raised, high));
}

} // namespace sylvite::algorithm
