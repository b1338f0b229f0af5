// This is the adjoint of max pooling for windows that span at most 64 pixels, with the rule of
// pool_grad.h. Each window finds its winning tap once. Each pixel then adds up the gradients of the
// windows over it in which it is that tap.
#pragma once

#include "generators/algorithms/pool_grad.h"
#include "generators/algorithms/pool_passes.h"

namespace sylvite::algorithm {

struct PoolWinners {
    Func column_winner; // This has a value and a rank, for each window's part of each column.
    Func windows;       // This has the winning tap, and dy, which is zero where there is no window.
    Func shares;        // This is the result, but counted from the padding's corner.
    Func result;
    // A window that is not small has these three loops, one behind each of the stages above.
    Func column_taps, window_taps, share_taps;
};

// Labels rise in row-major order. A tap's rank is its label, or for a NaN the complement of that.
// So the lowest rank among a window's maxima is its first maximum or its last NaN.
inline Expr tap_label(const Expr &across, const Expr &down) {
    return across + 256 * down;
}

inline Expr label_of_rank(const Expr &rank) {
    return rank ^ (rank >> 31);
}

constexpr int kLosingRank = 1 << 16;

// Returns the maximum and the rank for the part of column x that is in a window of row y. A row of
// padding is a copy of the nearest row, and has that row's label.
template <typename Read>
Tuple column_winner(const Window &rows, const PoolReduction &reduction, const Read &read) {
    const Expr top = y * rows.stride - rows.before;
    const auto row = [&](int tap) { return clamp_within(top + tap, rows.size); };
    Expr best = read(row(0));
    Expr label = tap_label(0, row(0) - top);
    for (int tap = 1; tap < unrolled_taps(rows); ++tap) {
        const Expr next = read(row(tap));
        label = select(is_less(best, next) || reduction.is_nan(next), tap_label(0, row(tap) - top),
                       label);
        best = reduction.of({best, next});
    }
    return {best, label ^ select(reduction.is_nan(best), -1, 0)};
}

// Returns the label of window x's winner. Unless the columns `are_padded`, one of padding is a copy
// of the nearest.
inline Expr window_winner(const Func &column_winner, const Window &columns,
                          const PoolReduction &reduction, bool are_padded) {
    const Expr left = x * columns.stride - columns.before;
    const auto column = [&](int tap) {
        return are_padded ? left + tap : clamp_within(likely(left + tap), columns.size);
    };
    const auto value = [&](int tap) -> Expr { return column_winner(column(tap), y, c, n)[0]; };
    const Expr greatest = reduction.of(unrolled_taps(columns), value);
    Expr lowest;
    for (int tap = 0; tap < unrolled_taps(columns); ++tap) {
        Expr loses = is_less(value(tap), greatest);
        if (reduction.is_converted) {
            loses = loses && !reduction.is_nan(value(tap));
        }
        const Expr rank = select(loses, kLosingRank,
                                 column_winner(column(tap), y, c, n)[1] ^ (column(tap) - left));
        lowest = tap == 0 ? rank : min(lowest, rank);
    }
    return label_of_rank(lowest);
}

// Returns the gradient that pixel (x, y) gets from the window that is `back` and `up` from the last
// one to start at or before it. With `has_phase`, where the pixel lies within a stride is known
// when compiling, which settles whether the window has a tap there.
inline Expr share_of(const Func &windows, const Window &columns, const Window &rows,
                     const Expr &back, const Expr &up, bool has_phase) {
    const Tuple window = windows(x / columns.stride - back, y / rows.stride - up, c, n);
    const Expr across = x % columns.stride + back * columns.stride;
    const Expr down = y % rows.stride + up * rows.stride;
    const Expr wins = window[0] == tap_label(min(across, 255), min(down, 255));
    return select(has_phase ? across < columns.taps && down < rows.taps && wins : wins, window[1],
                  0);
}

inline Expr upstream_or_zero(const Image &dy, bool is_planar) {
    const Expr zero = constant(dy.type(), 0);
    const auto read = [&](const Expr &column) -> Expr {
        return dy.at(column, clamp_within(y, dy.height), c, n);
    };
    return select(is_within(y, dy.height), read_within(x, dy.width, zero, is_planar, read), zero);
}

// This takes small windows, with a literal stride. Vectors run along `dense`, and along
// channels they must lie within the image.
inline PoolWinners pool_winners(const Image &image, const Image &dy, const Window &columns,
                                const Window &rows, Dense dense, bool is_converted) {
    const PoolReduction reduction{Pooling::max, is_converted};
    const bool is_planar = dense == Dense::x;
    const Tuple winner = column_winner(rows, reduction, [&](const Expr &row) {
        const auto read = [&](const Expr &column) -> Expr { return image.at(column, row, c, n); };
        return is_planar ? masked_load(x, image.width, read) : read(x);
    });
    const Expr inside = is_within(x, image.width);
    PoolWinners s{Func("column_winner"), Func("windows")};
    s.column_winner(x, y, c, n) = is_planar
                                      ? Tuple(select(inside, likely(winner[0]), image.type().min()),
                                              select(inside, likely(winner[1]), kLosingRank))
                                      : winner;
    s.windows(x, y, c, n) = {window_winner(s.column_winner, columns, reduction, is_planar),
                             upstream_or_zero(dy, is_planar)};
    std::vector<Expr> shares;
    for (int up = 0; up < literal(windows_over_a_pixel(rows)); ++up) {
        for (int back = 0; back < literal(windows_over_a_pixel(columns)); ++back) {
            shares.push_back(share_of(s.windows, columns, rows, back, up, is_planar));
        }
    }
    s.shares = define("shares", PoolReduction{Pooling::average}.of(shares));
    s.result = define("max_pool_grad", s.shares(x + columns.before, y + rows.before, c, n));
    return s;
}

// This takes the same steps in loops, for vectors along channels.
inline PoolWinners pool_winners_in_loops(const Image &image, const Image &dy, const Window &columns,
                                         const Window &rows, bool is_converted) {
    const PoolReduction reduction{Pooling::max, is_converted};
    PoolWinners s{Func("column_winner"), Func("windows"),    {}, {},
                  Func("column_taps"),   Func("window_taps")};

    // In both loops the maximum is the second of the pair. Halide 21 can miss that one element of
    // an update reads another, and then stores them in order.
    const Expr top = y * rows.stride - rows.before;
    const Expr row = each_tap_within("row", rows, top);
    const Expr sample = image.at(x, row, c, n);
    s.column_taps(x, y, c, n) = {tap_label(0, first_tap_within(rows, top) - top),
                                 image.type().min()};
    const Expr label = s.column_taps(x, y, c, n)[0];
    const Expr down = s.column_taps(x, y, c, n)[1];
    s.column_taps(x, y, c, n) = {
        select(is_less(down, sample) || reduction.is_nan(sample), tap_label(0, row - top), label),
        reduction.of({down, sample})};
    s.column_winner(x, y, c, n) = {down, label ^ select(reduction.is_nan(down), -1, 0)};

    const Expr left = x * columns.stride - columns.before;
    const Expr column = each_tap_within("column", columns, left);
    const Expr next = s.column_winner(column, y, c, n)[0];
    const Expr rank = s.column_winner(column, y, c, n)[1] ^ (column - left);
    s.window_taps(x, y, c, n) = {kLosingRank, image.type().min()};
    const Expr lowest = s.window_taps(x, y, c, n)[0];
    const Expr best = s.window_taps(x, y, c, n)[1];
    s.window_taps(x, y, c, n) = {min(select(is_less(best, next), kLosingRank, lowest),
                                     select(is_less(next, best), kLosingRank, rank)),
                                 reduction.of({best, next})};
    s.windows(x, y, c, n) = {label_of_rank(lowest), upstream_or_zero(dy, false)};

    const RDom over(0, windows_over_a_pixel(columns), 0, windows_over_a_pixel(rows), "over");
    s.share_taps = PoolReduction{Pooling::average}.in_a_loop(
        "share_taps", share_of(s.windows, columns, rows, over.x, over.y, false));
    s.shares = define("shares", s.share_taps(x, y, c, n));
    s.result = define("max_pool_grad", s.shares(x + columns.before, y + rows.before, c, n));
    return s;
}

} // namespace sylvite::algorithm
