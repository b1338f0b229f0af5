// These give powers of f32 to about six digits, in half the instructions that all seven take.
#pragma once

#include "generators/algorithms/numbers.h"

#include <numbers>

namespace sylvite::algorithm {

// Returns 2 ^ power, for a power that is not positive. The whole part goes into the exponent, and
// the rest into a Taylor series. It stops at 2 ^ -60, short of what would give denormal products.
inline Expr falloff(const Expr &power) {
    using ir::Call;
    const Expr bounded = max(power, -60.0F);
    const Expr whole = exactly(Call::strict_add, bounded, 0x1.8p23F);
    const Expr rest = bounded - exactly(Call::strict_sub, whole, 0x1.8p23F);
    constexpr int kDegree = 5;
    Expr series = 0.0F;
    for (int k = kDegree; k >= 0; --k) {
        series =
            series * rest + static_cast<float>(std::pow(std::numbers::ln2, k) / std::tgamma(k + 1));
    }
    return Halide::reinterpret<float>(Halide::reinterpret<uint32_t>(series) +
                                      (Halide::reinterpret<uint32_t>(whole) << 23));
}

// Returns log2 of a positive, normal number. The exponent gives the whole part. What is left, m,
// lies from sqrt(1/2) to sqrt(2), and ln(m) = 2 atanh((m - 1) / (m + 1)) is summed as a series.
inline Expr quick_log2(const Expr &value) {
    const Expr bits = Halide::reinterpret<int32_t>(value);
    const Expr whole = (bits - kBitsOfRootHalf) >> 23;
    const Expr rest = Halide::reinterpret<float>(bits - (whole << 23));
    const Expr ratio = exactly(ir::Call::strict_div, rest - 1, rest + 1);
    const Expr square = ratio * ratio;
    constexpr auto kScale = static_cast<float>(2 * std::numbers::log2e);
    return cast<float>(whole) + ratio * (kScale + square * (kScale / 3 + square * (kScale / 5)));
}

} // namespace sylvite::algorithm
