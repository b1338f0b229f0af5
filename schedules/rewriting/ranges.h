// This bounds the floats of a kernel. One that has a range is finite, and is never NaN.
#pragma once

#include "schedules/rewriting/idioms.h"

namespace sylvite::rewriting {

struct Range {
    double low, high;

    static Range spanning(double a, double b) { return {std::min(a, b), std::max(a, b)}; }

    [[nodiscard]] double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
    [[nodiscard]] double middle() const { return (low + high) / 2; }
    [[nodiscard]] double radius() const { return (high - low) / 2; }
    [[nodiscard]] bool holds(const Range &other) const {
        return low <= other.low && other.high <= high;
    }
    [[nodiscard]] Range with(const Range &other) const {
        return {std::min(low, other.low), std::max(high, other.high)};
    }
    // Returns the range of the magnitudes of its values.
    [[nodiscard]] Range folded() const { return {std::max({low, -high, 0.0}), magnitude()}; }

    friend Range operator+(const Range &a, const Range &b) {
        return {a.low + b.low, a.high + b.high};
    }
    friend Range operator+(const Range &a, double b) { return {a.low + b, a.high + b}; }
    friend Range operator*(const Range &a, double b) { return spanning(a.low * b, a.high * b); }
    friend Range operator*(const Range &a, const Range &b) { return (a * b.low).with(a * b.high); }
};

inline Range lesser_range(const Range &a, const Range &b) {
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
}

inline Range greater_range(const Range &a, const Range &b) {
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

class Ranges {
public:
    // Integers have one too, which is mostly that of their type.
    std::optional<Range> of(const Expr &value);

private:
    std::optional<Range> of_any(const std::vector<Expr> &values);
    Range of_integer(const Expr &value);
    std::optional<Range> of_float(const Expr &value);
    std::optional<Range> of_func(const ir::Function &function);

    ByNode<std::optional<Range>> nodes_;
    std::map<std::string, std::optional<Range>> funcs_;
};

} // namespace sylvite::rewriting
