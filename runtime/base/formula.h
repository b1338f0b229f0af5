// A formula gives a size that follows from the extents of a pipeline's inputs, and from its params.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

namespace sylvite {

struct Formula {
    enum class Kind : int64_t { constant, extent, add, multiply, divide, min, max, less, param };

    Kind kind;
    // These are a constant's value, or an extent's tensor and axis, or a param's place among the
    // params, or else the indices of earlier formulas.
    int64_t a = 0, b = 0;

    // The caller chooses it.
    [[nodiscard]] bool is_free() const { return kind == Kind::extent || kind == Kind::param; }
    [[nodiscard]] bool is_leaf() const { return kind == Kind::constant || is_free(); }

    friend auto operator<=>(const Formula &, const Formula &) = default;
};

// Division rounds down, and gives 0 unless the divisor is positive. Overflow saturates, which the
// check of some limit then refuses.
inline int64_t combine(Formula::Kind kind, int64_t a, int64_t b) {
    int64_t result = 0;
    switch (kind) {
    case Formula::Kind::add:
        return __builtin_add_overflow(a, b, &result) ? (a < 0 ? -INT64_MAX : INT64_MAX) : result;
    case Formula::Kind::multiply:
        return __builtin_mul_overflow(a, b, &result) ? ((a < 0) != (b < 0) ? -INT64_MAX : INT64_MAX)
                                                     : result;
    case Formula::Kind::divide:
        return b <= 0 ? 0 : a / b - (a % b < 0 ? 1 : 0);
    case Formula::Kind::min:
        return std::min(a, b);
    case Formula::Kind::max:
        return std::max(a, b);
    default:
        return a < b ? 1 : 0;
    }
}

// In a message, a formula's index between two of these stands for its value.
constexpr char kFormulaMark = '\x01';

} // namespace sylvite
