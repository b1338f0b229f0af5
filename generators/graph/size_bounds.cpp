#include "generators/graph/size_bounds.h"

#include "runtime/core/view.h"

#include <cmath>

namespace sylvite::language {

Range operator+(const Range &a, const Range &b) {
    return {a.low + b.low, a.high + b.high};
}

Range operator*(const Range &a, const Range &b) {
    const auto [low, high] =
        std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return {low, high};
}

Range hull(const Range &a, const Range &b) {
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Range floored_quotient(const Range &a, const Range &b) {
    if (b.low < 0) {
        return {-a.magnitude(), a.magnitude()};
    }
    if (b.low == 0) {
        return hull(a, {});
    }
    return {std::floor(std::min(a.low / b.low, a.low / b.high)),
            std::floor(std::max(a.high / b.low, a.high / b.high))};
}

Range SizeBounds::of(const Size &size) {
    const auto offset = static_cast<double>(size.offset());
    if (size.is_known()) {
        return {offset, offset};
    }
    while (std::ssize(ranges_) <= size.symbol()->index) {
        add(size.symbol()->owner->all()[ranges_.size()]);
    }
    return ranges_[size.symbol()->index] + Range{offset, offset};
}

Range SizeBounds::range_of(const Relaxed &relaxed) const {
    Range range = relaxed.rest;
    for (const auto &[index, weight] : relaxed.weights) {
        range = range + ranges_[index] * Range{weight, weight};
    }
    // Sizes are whole and saturate. The allowance is for the rounding of the weights.
    constexpr double kAllowance = 1e-4;
    return {std::clamp(std::ceil(range.low - kAllowance), -0x1p63, 0x1p63),
            std::clamp(std::floor(range.high + kAllowance), -0x1p63, 0x1p63)};
}

void SizeBounds::add(const Symbol &symbol) {
    const Formula &formula = symbol.formula;
    const auto add_opaque = [&](const Range &range) {
        ranges_.push_back(range_of({.rest = range}));
        relaxed_.push_back({{{symbol.index, 1}}});
    };
    const auto add_linear = [&](Relaxed relaxed) {
        constexpr size_t kMostWeights = 8;
        std::erase_if(relaxed.weights, [](const auto &entry) { return entry.second == 0; });
        if (relaxed.weights.size() > kMostWeights || relaxed.rest.magnitude() > 0x1p50) {
            add_opaque(range_of(relaxed));
            return;
        }
        ranges_.push_back(range_of(relaxed));
        relaxed_.push_back(std::move(relaxed));
    };
    const auto scaled = [&](int64_t index, double factor) {
        Relaxed relaxed = relaxed_[index];
        for (auto &entry : relaxed.weights) {
            entry.second *= factor;
        }
        relaxed.rest = relaxed.rest * Range{factor, factor};
        return relaxed;
    };
    if (formula.kind == Formula::Kind::constant) {
        add_linear({.rest = {static_cast<double>(formula.a), static_cast<double>(formula.a)}});
        return;
    }
    if (formula.is_free()) {
        add_opaque({0, kMaxExtent});
        return;
    }
    const Range a = ranges_[formula.a];
    const Range b = ranges_[formula.b];
    if (formula.kind == Formula::Kind::add) {
        Relaxed sum = relaxed_[formula.a];
        for (const auto &[index, weight] : relaxed_[formula.b].weights) {
            sum.weights[index] += weight;
        }
        sum.rest = sum.rest + relaxed_[formula.b].rest;
        add_linear(sum);
    } else if (formula.kind == Formula::Kind::multiply && (a * b).magnitude() < 0x1p50 &&
               (a.width() == 0 || b.width() == 0)) {
        add_linear(b.width() == 0 ? scaled(formula.a, b.low) : scaled(formula.b, a.low));
    } else if (formula.kind == Formula::Kind::divide && b.width() == 0 && b.low > 0) {
        Relaxed quotient = scaled(formula.a, 1 / b.low);
        quotient.rest.low -= (b.low - 1) / b.low;
        add_linear(quotient);
    } else if (formula.kind == Formula::Kind::multiply) {
        add_opaque(a * b);
    } else if (formula.kind == Formula::Kind::divide) {
        add_opaque(floored_quotient(a, {std::max(b.low, 0.0), std::max(b.high, 0.0)}));
    } else if (formula.kind == Formula::Kind::min) {
        add_opaque({std::min(a.low, b.low), std::min(a.high, b.high)});
    } else if (formula.kind == Formula::Kind::max) {
        add_opaque({std::max(a.low, b.low), std::max(a.high, b.high)});
    } else {
        add_opaque({0, 1});
    }
}

} // namespace sylvite::language
