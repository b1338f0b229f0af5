// Shape rules use this arithmetic, over sizes that are known or are left to a pipeline's caller.
#pragma once

#include "runtime/base/error.h"
#include "runtime/base/symbols.h"

namespace sylvite {

// A size is a number, or a symbol plus a number. Known arithmetic refuses to overflow. Division
// rounds down and needs a positive divisor.
class Size {
public:
    constexpr Size(int64_t value = 0) : offset_(value) {}
    explicit Size(const Symbol *symbol, int64_t offset = 0) : symbol_(symbol), offset_(offset) {}

    [[nodiscard]] bool is_known() const { return symbol_ == nullptr; }
    [[nodiscard]] const Symbol *symbol() const { return symbol_; }
    [[nodiscard]] int64_t offset() const { return offset_; }
    [[nodiscard]] int64_t value() const {
        if (!is_known()) {
            refuse("the size {} is not known before the call, but must be", *this);
        }
        return offset_;
    }
    // Says whether the two sizes are certain to be equal.
    [[nodiscard]] bool is(Size other) const {
        return symbol_ == other.symbol_ && offset_ == other.offset_;
    }
    // Returns the index of a formula for the symbol and the offset together.
    [[nodiscard]] int64_t formula(Symbols &symbols) const;

    friend Size operator+(Size a, Size b) {
        int64_t sum = 0;
        if (__builtin_add_overflow(a.offset_, b.offset_, &sum)) {
            overflow(a, "+", b);
        }
        return Size(a.is_known() || b.is_known()
                        ? (a.is_known() ? b : a).symbol_
                        : apply(Kind::add, Size(a.symbol_), Size(b.symbol_)).symbol_,
                    sum);
    }
    friend Size operator*(Size a, Size b) {
        if (int64_t product = 0; a.is_known() && b.is_known()) {
            if (__builtin_mul_overflow(a.offset_, b.offset_, &product)) {
                overflow(a, "*", b);
            }
            return product;
        }
        return apply(Kind::multiply, a, b);
    }
    friend Size operator-(Size a, Size b) {
        return a.symbol_ == b.symbol_ ? Size(a.offset_) + Size(b.offset_) * -1 : a + b * -1;
    }
    friend Size operator/(Size a, Size b) { return of(Kind::divide, a, b); }
    friend Size operator%(Size a, Size b) { return a - a / b * b; }
    friend Size min(Size a, Size b) { return of(Kind::min, a, b); }
    friend Size max(Size a, Size b) { return of(Kind::max, a, b); }
    friend Size ceil_div(Size a, Size b) { return (a + b - 1) / b; }
    // Returns 1 or 0.
    friend Size is_less(Size a, Size b) { return of(Kind::less, a, b); }
    friend std::string to_text(Size size);

private:
    using Kind = Formula::Kind;

    static Size of(Kind kind, Size a, Size b) {
        return a.is_known() && b.is_known() ? combine(kind, a.offset_, b.offset_)
                                            : apply(kind, a, b);
    }
    static Size apply(Kind kind, Size a, Size b);
    [[noreturn]] static void overflow(Size a, std::string_view operation, Size b);

    const Symbol *symbol_ = nullptr;
    int64_t offset_;
};

// Returns a / b rounded to nearest, with ties to even.
inline Size round_div(Size a, Size b) {
    const Size down = a / b;
    return down + is_less(b, (a - down * b) * 2 + down % 2);
}

struct Condition {
    Size truth; // This is 1 or 0.

    [[nodiscard]] bool is_certain() const { return truth.is(1); }
    explicit operator bool() const { return truth.value() != 0; }
};

inline Condition operator<(Size a, Size b) {
    return {is_less(a, b)};
}
inline Condition operator>(Size a, Size b) {
    return b < a;
}
inline Condition operator<=(Size a, Size b) {
    if (a.is_known() && b.is_known()) {
        return {a.offset() <= b.offset() ? 1 : 0};
    }
    return a < b + 1;
}
inline Condition operator>=(Size a, Size b) {
    return b <= a;
}
inline Condition operator&&(Condition a, Condition b) {
    return {a.truth * b.truth};
}
inline Condition operator||(Condition a, Condition b) {
    return {a.is_certain() || b.is_certain() ? 1 : max(a.truth, b.truth)};
}
inline Condition operator==(Size a, Size b) {
    if (a.is_known() && b.is_known()) {
        return {a.offset() == b.offset() ? 1 : 0};
    }
    return a <= b && a >= b;
}

// The rare part of require_or_defer. Kept out of line, it leaves each check a single comparison.
template <typename... Values>
[[gnu::cold, gnu::noinline]] void refuse_or_defer(sylvite_status status, const Size &truth,
                                                  std::string_view pattern,
                                                  const Values &...values) {
    if (truth.is_known()) {
        throw Error(status, message(pattern, values...));
    }
    Symbols &symbols = *truth.symbol()->owner;
    symbols.defer(truth.formula(symbols), status, [&] { return message(pattern, values...); });
}

// Refuses at once if it can tell. Otherwise the pipeline makes the check when it is called.
template <typename... Values>
void require_or_defer(sylvite_status status, const Condition &holds, std::string_view pattern,
                      const Values &...values) {
    if (!holds.is_certain()) {
        refuse_or_defer(status, holds.truth, pattern, values...);
    }
}

template <typename... Values>
void require(const Condition &holds, std::string_view pattern, const Values &...values) {
    require_or_defer(SYLVITE_INVALID_ARGUMENT, holds, pattern, values...);
}

template <typename... Values>
void require_supported(const Condition &holds, std::string_view pattern, const Values &...values) {
    require_or_defer(SYLVITE_UNSUPPORTED, holds, pattern, values...);
}

} // namespace sylvite
