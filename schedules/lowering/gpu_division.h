// A GPU has no instruction that divides integers, and takes some twenty in its place. A divisor
// that all threads share becomes a multiplier and a shift, which HoistUniforms leaves to the host.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::gpu {

// Both are i32, and `dividend` is not negative. With s the bits that hold divisor - 1, the
// multiplier is 2^(31 + s) / divisor + 1, whose error is too small to change a 31-bit quotient.
inline Halide::Expr quotient(const Halide::Expr &dividend, const Halide::Expr &divisor) {
    using Halide::cast;
    using Halide::Expr;
    const Expr positive = ir::simplify(cast<uint32_t>(max(divisor, 1)));
    if (ir::is_const(positive)) {
        return cast<int32_t>(cast<uint32_t>(dividend) / positive);
    }
    const Expr shift = 32 - count_leading_zeros(positive - 1);
    const Expr multiplier = cast<uint32_t>(
        (Expr(uint64_t{1} << 31) << cast<uint64_t>(shift)) / cast<uint64_t>(positive) + 1);
    const Expr product = cast<uint64_t>(cast<uint32_t>(dividend) * 2) * cast<uint64_t>(multiplier);
    return cast<int32_t>(cast<uint32_t>(product >> 32) >> (shift & 31));
}

inline Halide::Expr remainder(const Halide::Expr &dividend, const Halide::Expr &divisor) {
    return dividend - quotient(dividend, divisor) * divisor;
}

} // namespace sylvite::gpu
