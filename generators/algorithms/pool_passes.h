// These are the two passes of pool.h in the forms that a CPU's own loops take. A short window reads
// the nearest sample in place of padding, and a long one loops over only the taps that meet the
// image.
#pragma once

#include "generators/algorithms/pool.h"

#include <numeric>
#include <ranges>
#include <span>

namespace sylvite::algorithm {

// This says how the taps of a window become one value.
struct PoolReduction {
    Pooling pooling;
    // The samples were f16, which LLVM takes to be finite, so only their bits can show a NaN.
    bool is_converted = false;

    [[nodiscard]] Expr identity(Type type) const {
        return pooling == Pooling::max ? type.min() : constant(type, 0);
    }

    [[nodiscard]] Expr is_nan(const Expr &value) const {
        return is_converted ? is_not_number(value) : !is_equal(value, value);
    }

    // The processor's maximum keeps a NaN in one of its operands. The other taps are tested apart
    // from it, two in one comparison, and a NaN among them sets every bit of the result.
    [[nodiscard]] Expr of(const std::vector<Expr> &taps) const {
        const std::span rest = std::span(taps).subspan(1);
        const Type type = taps[0].type();
        if (pooling == Pooling::average) {
            return std::accumulate(rest.begin(), rest.end(), taps[0]);
        }
        if (is_converted || !type.is_float()) {
            return std::accumulate(rest.begin(), rest.end(), taps[0], greater_of);
        }
        Expr greatest = taps[0];
        Expr has_nan = ir::const_false();
        for (const Expr &tap : rest) {
            greatest = choose(is_less(greatest, tap), tap, greatest);
            has_nan = has_nan || is_nan(tap);
        }
        const Type bits = Halide::Int(type.bits());
        return reinterpret(type,
                           reinterpret(bits, greatest) | select(has_nan, constant(bits, -1), 0));
    }

    // Reduces read(tap) for taps from 0 to count - 1.
    template <typename Read>
    [[nodiscard]] Expr of(int count, const Read &read) const {
        std::vector<Expr> taps;
        std::ranges::transform(std::views::iota(0, count), std::back_inserter(taps), read);
        return of(taps);
    }

    // Reduces `sample` in a loop over the domain that it names.
    [[nodiscard]] Func in_a_loop(const std::string &name, const Expr &sample) const {
        Func total = define(name, identity(sample.type()));
        total(x, y, c, n) = of({total(x, y, c, n), sample});
        return total;
    }
};

// Returns the number of taps if they are known and few enough to be written out, and otherwise 0.
inline int unrolled_taps(const Window &window) {
    const int64_t taps = literal(window.taps).value_or(0);
    return taps <= 7 && literal(window.dilation) == 1 ? static_cast<int>(taps) : 0;
}

// Says whether the window is small enough for its taps to be read directly, with no first pass.
inline bool is_small(const Window &columns, const Window &rows) {
    return std::ranges::all_of(std::array{unrolled_taps(columns), unrolled_taps(rows)},
                               [](int taps) { return taps > 0 && taps <= 3; });
}

// Returns the position of the first tap that is not before the image, for a window at `start`.
inline Expr first_tap_within(const Window &window, const Expr &start) {
    return max(start, start % window.dilation);
}

// Returns a position that loops over that window's taps within the image.
inline Expr each_tap_within(const std::string &name, const Window &window, const Expr &start) {
    const Expr first = first_tap_within(window, start);
    const Expr end = min(start + window.span(), window.size);
    RDom tap(0, min(window.taps, window.size), name + "_tap");
    // Halide makes this the end of the loop.
    tap.where(tap < ceil_div(end - first, window.dilation));
    return unsafe_promise_clamped(first + tap * window.dilation, clamp_within(start, window.size),
                                  clamp_within(end - 1, window.size));
}

// Reduces read(position) over the taps of window `index` that lie within the image.
template <typename Read>
Func reduce_within(const std::string &name, const Window &window, const Expr &index,
                   const PoolReduction &reduction, const Read &read) {
    const Expr start = index * window.stride - window.before;
    if (const int count = unrolled_taps(window)) {
        return define(name, reduction.of(count, [&](int tap) {
            const Expr sample = read(clamp_within(likely(start + tap), window.size));
            // To read a sample twice does not change a maximum.
            return reduction.pooling == Pooling::max
                       ? sample
                       : select(is_within(start + tap, window.size), likely(sample), 0);
        }));
    }
    return reduction.in_a_loop(name, read(each_tap_within(name, window, start)));
}

struct PoolPasses {
    std::vector<Func> tables; // These have an entry for each row or each column.
    Func down_taps;           // This reduces each window's rows, and `down` is made from it.
    Func down;                // This spans the input's columns and the output's rows.
    Func across_taps;         // This reduces each window's columns.
    Func result;

    // Sets the result from each window's maximum or sum. Element x is in window `column`. Only an
    // average is given `count_padding`.
    void finish(const Expr &total, const Window &columns, const Window &rows, const Expr &column,
                const Expr &count_padding) {
        if (!count_padding.defined()) {
            result = define("max_pool", total);
            return;
        }
        Func across("column_count");
        across(x) = tap_count("window_count", columns, count_padding, total.type())(column);
        const Func downward = tap_count("row_count", rows, count_padding, total.type());
        tables.insert(tables.end(), {across, downward});
        result = define("avg_pool", total / (across(x) * downward(y)));
    }
};

// Pools pixels whose channels fill the vectors.
inline PoolPasses pool_channels(const Image &image, const Window &columns, const Window &rows,
                                const PoolReduction &reduction, const Expr &count_padding) {
    PoolPasses s;
    s.down_taps = reduce_within("down_taps", rows, y, reduction,
                                [&](const Expr &row) -> Expr { return image.at(x, row, c, n); });
    s.down = define("pool_down", s.down_taps(x, y, c, n));
    s.across_taps =
        reduce_within("across_taps", columns, x, reduction,
                      [&](const Expr &column) -> Expr { return s.down(column, y, c, n); });
    s.finish(s.across_taps(x, y, c, n), columns, rows, x, count_padding);
    return s;
}

} // namespace sylvite::algorithm
