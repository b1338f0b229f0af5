// These apply a large kernel that is not separable, in a form whose neighbouring rows can share
// their loads.
//
// Winograd's minimal filtering takes fewer products. Four results of four taps read seven samples,
// and are mixed from seven products in place of sixteen, each of a mix of the samples and a mix of
// the taps. The mixes come from the values of polynomials at seven points (Toom-Cook). Applied down
// the columns, that leaves seven filters with a quarter of the rows, on a quarter of the rows. It
// would spread a NaN, and it magnifies rounding, so it is for bytes.
#pragma once

#include "generators/algorithms/convolve.h"

namespace sylvite::algorithm {

struct BlockedFilter {
    static constexpr int kStepRows = 4; // So many of the kernel's rows are taken at a step.

    Var point{"point"}, group{"group"};
    Func source;
    bool mixes_rows = false; // Each of `samples` reads several rows of `source`.
    Func samples{"samples"}; // This and `sums` are indexed (x, y, c, n, point).
    // It sums a group of the kernel's columns. Its updates take whole steps, and the rows left
    // over.
    Func partial{"partial"};
    RDom steps, last_rows, groups;
    Func sums{"sums"};
    Func result;
};

// Defines s.sums from s.samples, for a kernel of `rows` that is indexed (row, column, point). No
// sum has more than 256 terms, so f32 does not drift.
inline void add_blocked_sums(BlockedFilter &s, const Func &kernel, const Taps &columns,
                             const Expr &rows, const Expr &pixel, bool skips_zeros) {
    constexpr int kStep = BlockedFilter::kStepRows;
    const Expr together = clamp(256 / max(rows, 1), 1, columns.count);
    const std::vector axes{x, y, c, n, s.point, s.group};
    const auto add = [&](RDom &taps, const Expr &row, const Expr &in_group) {
        const Expr given = s.group * together + in_group;
        taps.where(given < columns.count);
        const Expr column = clamp_within(given, columns.count);
        const Expr weight = kernel(row, column, s.point);
        const Expr sample = s.samples(x + (columns.first + column) * pixel, y + row, c, n, s.point);
        s.partial(axes) += skips_zeros ? weighted(weight, sample) : weight * sample;
    };
    s.partial(axes) = 0.0F;
    s.steps = RDom(0, kStep, 0, rows / kStep, 0, together, "steps");
    add(s.steps, s.steps.y * kStep + s.steps.x, s.steps.z);
    s.last_rows = RDom(rows / kStep * kStep, rows % kStep, 0, together, "last_rows");
    add(s.last_rows, s.last_rows.x, s.last_rows.y);
    s.groups = RDom(0, ceil_div(columns.count, together), "groups");
    s.sums(x, y, c, n, s.point) = 0.0F;
    s.sums(x, y, c, n, s.point) += s.partial(x, y, c, n, s.point, s.groups);
}

// This takes the arguments of full_filter, and a source of f32.
inline BlockedFilter blocked_filter(const Func &source, const Weights &weights, const Taps &columns,
                                    const Taps &rows, const Expr &pixel) {
    BlockedFilter s{.source = source};
    Func kernel("kernel");
    kernel(y, x, s.point) = cast<float>(weights.at(y * columns.count + x));
    s.samples(x, y, c, n, s.point) = source(x, y + rows.first, c, n);
    add_blocked_sums(s, kernel, columns, rows.count, pixel, weights.skips_zeros);
    s.result = define("filtered", s.sums(x, y, c, n, 0));
    return s;
}

// These are the mixes of Winograd's method. Each is indexed (place in the block, point).
struct WinogradMixes {
    static constexpr int kBlock = 4;
    static constexpr int kPoints = 2 * kBlock - 1;

    Func of_samples{"mix_of_samples"}, of_taps{"mix_of_taps"}, of_products{"mix_of_products"};

    WinogradMixes() {
        // The last point is infinity, where a polynomial stands for its leading coefficient.
        constexpr std::array<double, kPoints - 1> kFinite{0, 1, -1, 2, -2, 0.5};
        std::vector<Expr> samples;
        std::vector<Expr> taps;
        std::vector<Expr> products;
        for (size_t point = 0; point < kPoints; ++point) {
            const bool is_finite = point < kFinite.size();
            // This polynomial is zero at every other finite point.
            std::array<double, kPoints> coefficients{1};
            double value = 1;
            for (size_t other = 0; other < kFinite.size(); ++other) {
                if (other == point) {
                    continue;
                }
                for (int k = kPoints - 1; k >= 0; --k) {
                    coefficients[k] =
                        (k > 0 ? coefficients[k - 1] : 0) - kFinite[other] * coefficients[k];
                }
                value *= is_finite ? kFinite[point] - kFinite[other] : 1;
            }
            for (const double coefficient : coefficients) {
                samples.emplace_back(static_cast<float>(coefficient));
            }
            for (int k = 0; k < kBlock; ++k) {
                const double power = is_finite        ? std::pow(kFinite[point], k)
                                     : k + 1 < kBlock ? 0
                                                      : 1;
                taps.emplace_back(power / value);
                products.emplace_back(static_cast<float>(power));
            }
        }
        of_samples(x, y) = mux(y * kPoints + x, samples);
        of_taps(x, y) = mux(y * kBlock + x, taps);
        of_products(x, y) = mux(y * kBlock + x, products);
    }
};

// This gives the same as blocked_filter, but for rounding.
inline BlockedFilter winograd_filter(const Func &source, const Weights &weights,
                                     const Taps &columns, const Taps &rows, const Expr &pixel) {
    constexpr int kBlock = WinogradMixes::kBlock;
    const WinogradMixes mixes;
    BlockedFilter s{.source = source, .mixes_rows = true};
    const auto mixed = [](int count, const auto &term) {
        Expr sum = term(0);
        for (int k = 1; k < count; ++k) {
            sum += term(k);
        }
        return sum;
    };
    Func kernel("kernel");
    kernel(y, x, s.point) = cast<float>(mixed(kBlock, [&](int k) {
        const Expr row = kBlock * y + k;
        return mixes.of_taps(k, s.point) *
               select(row < rows.count, weights.at(row * columns.count + x), Expr(0.0));
    }));
    s.samples(x, y, c, n, s.point) = mixed(WinogradMixes::kPoints, [&](int k) {
        return mixes.of_samples(k, s.point) * source(x, kBlock * y + rows.first + k, c, n);
    });
    add_blocked_sums(s, kernel, columns, ceil_div(rows.count, kBlock), pixel, false);
    s.result = define("filtered", mixed(WinogradMixes::kPoints, [&](int k) {
                          return mixes.of_products(y % kBlock, k) * s.sums(x, y / kBlock, c, n, k);
                      }));
    return s;
}

} // namespace sylvite::algorithm
