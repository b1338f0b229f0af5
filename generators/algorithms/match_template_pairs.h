// These are the sums of match_template.h in pairs of f32, for a device.
#pragma once

#include "generators/algorithms/float_pair.h"
#include "generators/algorithms/match_template.h"

namespace sylvite::algorithm {

// Sums the pairs term(tap), and holds them packed.
template <typename Term>
Func sum_of_pairs(const std::string &name, const std::vector<Var> &axes, const Expr &count,
                  const Term &term) {
    return fold(name, axes, {0, count}, Tuple(Expr(uint64_t{0})),
                [&](const Tuple &sum, const Expr &tap) {
                    return Tuple(packed_sum(sum[0], packed(term(tap))));
                });
}

// Returns 1 / area, or 0 unless `centered`. Only the host need work it out.
inline FloatPair share_of_mean(const Image &pattern, const Expr &centered) {
    return FloatPair::nearest(
        select(centered, 1 / (cast<double>(pattern.width) * pattern.height), 0));
}

inline Func window_scale_in_pairs(const Image &image, const Image &pattern, const Expr &centered) {
    const auto window_sum = [&](const Func &terms) {
        return folded_window(terms, {{0, pattern.width}, {0, pattern.height}, 1},
                             {packed_sum, Expr(uint64_t{0}), false});
    };
    const auto sum_of_products = [&](const Func &of, const std::optional<FloatPair> &factor) {
        return sum_of_pairs("squares", {x, y, c, n}, image.channels, [&](const Expr &k) {
            const FloatPair own = unpacked(of(x, y, k, n));
            return own * (factor ? own * *factor : own);
        });
    };
    const Func samples = define("samples", packed({cast<float>(image.here())}));
    const FloatPair squares = unpacked(window_sum(sum_of_products(samples, {}))(x, y, 0, n));
    const FloatPair of_means = unpacked(
        sum_of_products(window_sum(samples), share_of_mean(pattern, centered))(x, y, 0, n));
    return define("window_scale",
                  choose(is_finite_number(squares.high),
                         inverse_length(normalized(squares - of_means).high, squares.high), NAN));
}

// This is unit_template, with each column summed by itself first.
inline std::vector<Func> unit_template_in_pairs(const Image &pattern, const Expr &channels,
                                                const Expr &centered) {
    const Var channel("channel");
    std::vector<Func> tables;
    const auto entry = [&](const Expr &row) {
        return FloatPair{cast<float>(pattern.at(x, row, channel, n))};
    };
    const auto sum_over_area = [&](const std::string &name, const auto &term) {
        const Func columns = sum_of_pairs(name + "_columns", {x, channel, n}, pattern.height, term);
        tables.push_back(columns);
        return tables.emplace_back(
            sum_of_pairs(name, {channel, n}, pattern.width, [&](const Expr &column) {
                return unpacked(columns(column, channel, n));
            }));
    };
    const Func total = sum_over_area("pattern_total", entry);
    const Func squares =
        sum_over_area("pattern_squares", [&](const Expr &row) { return entry(row) * entry(row); });
    const auto mean = [&](const Expr &k) {
        return unpacked(total(k, n)) * share_of_mean(pattern, centered);
    };
    const Func all_squares = sum_of_pairs("all_squares", {n}, channels,
                                          [&](const Expr &k) { return unpacked(squares(k, n)); });
    const Func deviations = sum_over_area("pattern_spread", [&](const Expr &row) {
        const FloatPair deviation = normalized(entry(row) - mean(channel));
        return deviation * deviation;
    });
    const Func spread = sum_of_pairs("all_spread", {n}, channels,
                                     [&](const Expr &k) { return unpacked(deviations(k, n)); });
    Func weights("pattern_weights");
    weights(x, y, channel, n) =
        select(is_within(y, pattern.height),
               normalized(entry(y) - mean(channel)).high *
                   inverse_length(unpacked(spread(n)).high, unpacked(all_squares(n)).high),
               0.0F);
    tables.insert(tables.end(), {all_squares, spread, weights});
    return tables;
}

} // namespace sylvite::algorithm
