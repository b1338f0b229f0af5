// The adjoint of pooling sends each window's gradient to its maximum, or shares it among its taps.
// Here each pixel gathers from the windows over it instead, one axis at a time, so that nothing is
// scattered.
#pragma once

#include "generators/algorithms/pool.h"

namespace sylvite::algorithm {

struct PoolGrad {
    Window columns, rows;
    std::vector<Func> tap_counts; // Only an average has these.
    Func source;             // This is x for a maximum. For an average it is dy over the tap count.
    Func row_winner, winner; // These hold a maximum's value and its column, or its row.
    Func down;               // This spans the output's columns and the input's rows.
    Func across;
    Func result;
};

inline Expr windows_over_a_pixel(const Window &window) {
    return ceil_div(window.span(), window.stride);
}

// Says whether a vector of pixels reads its windows with dense loads.
inline Expr gathers_densely(const Window &window) {
    return has_short_stride(window) && windows_over_a_pixel(window) <= max(window.windows, 4);
}

// Sums share(window) over the last windows that start at or before `position`. Some of them may end
// before it or not exist, and their share must be zero.
template <typename Share>
Func gather(const std::string &name, const Window &window, const Expr &position,
            const Share &share) {
    const Expr started = (position + window.before) / window.stride;
    const Expr last = select(gathers_densely(window), started, min(started, window.windows - 1));
    const Expr maximum = windows_over_a_pixel(window);
    return sum_of(
        name, {x, y, c, n},
        {0, literal(maximum).value_or(5) <= 4 ? maximum : min(maximum, max(window.windows, 4))},
        [&](const Expr &back) { return share(last - back); });
}

// Returns the first maximum of a window along one axis, or its last NaN, and where that is.
template <typename Read>
Func find_winner(const std::string &name, const Window &window, const Expr &index, Type type,
                 const Read &read) {
    return fold(name, {x, y, c, n}, useful_taps(window), Tuple(type.min(), -1),
                [&](const Tuple &best, const Expr &tap) {
                    const Expr position = tap_position(window, index, tap);
                    const Expr value = read(position);
                    const Expr wins =
                        is_within(position, window.size) &&
                        (best[1] < 0 || is_less(best[0], value) || is_not_number(value));
                    return Tuple(choose(wins, value, best[0]), select(wins, position, best[1]));
                });
}

// Rows are searched first, so that ties go to the first maximum in row-major order.
inline PoolGrad max_pool_grad(const Image &image, const Image &dy, const Window &columns,
                              const Window &rows, Dense dense) {
    PoolGrad s{columns, rows};
    const Expr zero = constant(dy.type(), 0);
    s.source = define("pool_source", read_or(zero, image, dense, x, y));
    s.row_winner =
        find_winner("row_winner", columns, x, image.type(),
                    [&](const Expr &column) -> Expr { return s.source(column, y, c, n); });
    s.winner = find_winner("winner", rows, y, image.type(),
                           [&](const Expr &row) -> Expr { return s.row_winner(x, row, c, n)[0]; });
    s.down = gather("gather_down", rows, y, [&](const Expr &row) {
        return select(s.winner(x, row, c, n)[1] == y, read_or(zero, dy, dense, x, row), zero);
    });
    s.across = gather("gather_across", columns, x, [&](const Expr &column) {
        return select(s.row_winner(column, y, c, n)[1] == x, s.down(column, y, c, n), zero);
    });
    s.result = define("max_pool_grad", s.across(x, y, c, n));
    return s;
}

inline PoolGrad avg_pool_grad(const Image &dy, const Window &columns, const Window &rows,
                              const Expr &count_padding, Dense dense) {
    PoolGrad s{columns, rows};
    const Expr zero = constant(dy.type(), 0);
    s.tap_counts = {tap_count("column_count", columns, count_padding, dy.type()),
                    tap_count("row_count", rows, count_padding, dy.type())};
    s.source = define("pool_source",
                      read_or(zero, dy, dense, x, y) / (s.tap_counts[0](x) * s.tap_counts[1](y)));
    const auto halos = [](const Window &window, const Expr &index, const Expr &position) {
        return position < tap_position(window, index, window.taps);
    };
    s.down = gather("gather_down", rows, y, [&](const Expr &row) {
        return select(halos(rows, row, y), s.source(x, row, c, n), zero);
    });
    s.across = gather("gather_across", columns, x, [&](const Expr &column) {
        return select(halos(columns, column, x), s.down(column, y, c, n), zero);
    });
    s.result = define("avg_pool_grad", s.across(x, y, c, n));
    return s;
}

} // namespace sylvite::algorithm
