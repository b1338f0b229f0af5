// A linear filter gives the sum over its taps of weight(t) * source(position + offset(t)). Each
// filter here reads a source that is defined everywhere.
#pragma once

#include "generators/algorithms/weighted_sum.h"

namespace sylvite::algorithm {

// These are a filter's weights along one axis. Tap t, from 0, is at offset taps.first + t.
struct Weights {
    Taps taps;
    std::function<Expr(const Expr &)> at;
    bool skips_zeros = false; // Set this if a zero weight may meet a sample that is not finite.
    std::optional<int> most_in_f32{}; // More taps than this are summed with `precision`.
    Precision precision = Precision::f64;

    [[nodiscard]] Expr times(const Expr &tap, const Expr &sample) const {
        return skips_zeros ? weighted(at(tap), sample) : at(tap) * sample;
    }

    // Returns the weights in reverse order where `turn` holds, and otherwise as they are.
    [[nodiscard]] Weights mirrored(const Expr &turn) const {
        return {
            {select(turn, 1 - taps.first - taps.count, taps.first), taps.count},
            [turn, *this](const Expr &tap) { return at(select(turn, taps.count - 1 - tap, tap)); },
            skips_zeros,
            most_in_f32,
            precision};
    }
};

// Returns the same weights, read from a lookup table unless the tap is a literal.
inline Weights tabulated(const Weights &weights, Type real) {
    Func table("weights");
    table(x) = cast(real, weights.at(x));
    return {weights.taps,
            [=](const Expr &tap) -> Expr {
                return literal(tap) ? cast(real, weights.at(tap)) : table(tap);
            },
            weights.skips_zeros, weights.most_in_f32, weights.precision};
}

// Literal weights cost nothing to fetch, so more of their taps are written out.
constexpr int kMostLiteralTaps = 33;

// Sums term(tap) over the taps of `weights`, from 0.
template <typename Term>
Func filter_sum(const std::string &name, const Weights &weights, const Term &term) {
    const Expr &count = weights.taps.count;
    const std::optional<int64_t> known = literal(count);
    if (known && *known <= kMostLiteralTaps && ir::is_const(ir::simplify(weights.at(0)))) {
        Expr sum = term(0);
        for (int tap = 1; tap < *known; ++tap) {
            sum += term(tap);
        }
        // Weights of 0 and 1 must not count as work when stages are placed.
        return define(name, ir::simplify(sum));
    }
    return long_sum_of(name, {x, y, c, n}, count, weights.most_in_f32, weights.precision, term);
}

constexpr double kLeastSigma = 1e-3;

inline double gaussian_weight(int64_t offset, int64_t radius, double sigma) {
    const auto bell = [&](int64_t at) {
        return std::exp(std::pow(static_cast<double>(at) / std::max(sigma, kLeastSigma), 2) / -2);
    };
    double total = 0;
    for (int64_t at = -radius; at <= radius; ++at) {
        total += bell(at);
    }
    return bell(offset) / total;
}

inline Weights gaussian_weights(const Expr &sigma, const Expr &radius) {
    const Taps taps{-radius, 2 * radius + 1};
    const auto bell = [=](const Expr &tap) {
        const Expr distance =
            cast<double>(tap - radius) / max(sigma, constant(sigma.type(), kLeastSigma));
        return exp(distance * distance / -2);
    };
    const Func total = sum_of("weight_total", {}, {0, taps.count}, bell);
    const auto reach = literal(radius);
    const auto spread = ir::as_const_float(sigma);
    return {taps, [=](const Expr &tap) -> Expr {
                const auto known = literal(tap - radius);
                return reach && spread && known ? Expr(gaussian_weight(*known, *reach, *spread))
                                                : bell(tap) / total();
            }};
}

// A thread that slides down its columns filters along the row first. It then carries only its own
// columns from row to row, and not their neighbours too.
inline Func separable_filter(const Func &source, const Weights &row, const Weights &column,
                             const Expr &pixel, bool is_row_first = false) {
    const auto down = [&](const Func &from) {
        const Weights weights = tabulated(column, source.type());
        return filter_sum("filter_down", column, [&](const Expr &tap) {
            return weights.times(tap, from(x, y + column.taps.first + tap, c, n));
        });
    };
    const auto across = [&](const Func &from) {
        const Weights weights = tabulated(row, source.type());
        return filter_sum("filter_across", row, [&](const Expr &tap) {
            return weights.times(tap, from(x + (row.taps.first + tap) * pixel, y, c, n));
        });
    };
    return is_row_first ? down(across(source)) : across(down(source));
}

inline Func laplacian(const Func &source, const Expr &pixel) {
    const Expr centre = source(x, y, c, n);
    return define("laplacian", (source(x - pixel, y, c, n) + source(x + pixel, y, c, n)) +
                                   (source(x, y - 1, c, n) + source(x, y + 1, c, n)) - 4 * centre);
}

// Applies a kernel that is not separable. `weights` holds its rows one after another, and `columns`
// and `rows` give the offsets of its taps.
inline Func full_filter(const Func &source, const Weights &weights, const Taps &columns,
                        const Taps &rows, const Expr &pixel) {
    const Weights table = tabulated(weights, source.type());
    const auto term = [&](const Expr &column, const Expr &row) {
        return table.times(
            row * columns.count + column,
            source(x + (columns.first + column) * pixel, y + rows.first + row, c, n));
    };
    constexpr int kMostUnrolled = 49;
    Expr sum = constant(source.type(), 0);
    if (const auto count = literal(columns.count * rows.count); count && *count <= kMostUnrolled) {
        for (int tap = 0; tap < *count; ++tap) {
            sum += term(tap % columns.count, tap / columns.count);
        }
        return define("filtered", sum);
    }
    if (weights.most_in_f32 && source.type().bits() == 32) {
        const Expr is_long = columns.count * rows.count > *weights.most_in_f32;
        if (!ir::can_prove(!is_long)) {
            return sum_in_either_width("filtered", {x, y, c, n}, {columns.count, rows.count},
                                       is_long, weights.precision,
                                       [&](const RDom &tap) { return term(tap.x, tap.y); });
        }
    }
    const Func filtered = define("filtered", sum);
    const RDom tap(0, columns.count, 0, rows.count, "tap");
    filtered(x, y, c, n) += term(tap.x, tap.y);
    return filtered;
}

} // namespace sylvite::algorithm
