// The arithmetic of shape rules.
#pragma once

#include "runtime/core/error.h"

#include <compare>
#include <cstdint>

namespace sylvite {

// An integer whose arithmetic refuses to overflow. Division rounds down and needs a positive
// divisor.
class Size {
public:
    constexpr Size(int64_t value = 0) : value_(value) {}

    [[nodiscard]] int64_t value() const { return value_; }
    [[nodiscard]] bool is(int64_t literal) const { return value_ == literal; }

    friend Size operator+(Size a, Size b) {
        int64_t sum = 0;
        require_supported(!__builtin_add_overflow(a.value_, b.value_, &sum), kOverflow, a, "+", b);
        return sum;
    }
    friend Size operator*(Size a, Size b) {
        int64_t product = 0;
        require_supported(!__builtin_mul_overflow(a.value_, b.value_, &product), kOverflow, a, "*",
                          b);
        return product;
    }
    friend Size operator-(Size a, Size b) { return a + b * -1; }
    friend Size operator/(Size a, Size b) {
        return a.value_ / b.value_ - (a.value_ % b.value_ < 0 ? 1 : 0);
    }
    friend Size operator%(Size a, Size b) { return a - a / b * b; }
    friend auto operator<=>(Size a, Size b) = default;

    friend Size min(Size a, Size b) { return a < b ? a : b; }
    friend Size max(Size a, Size b) { return a < b ? b : a; }
    friend Size ceil_div(Size a, Size b) { return (a + b - 1) / b; }
    friend std::string to_text(Size size) { return std::to_string(size.value_); }

private:
    static constexpr std::string_view kOverflow = "the size {} {} {} is too large to address";

    int64_t value_;
};

} // namespace sylvite
