// Pooling takes the maximum or the mean of each window. Both are separable, so they are a pass down
// the columns and then a pass along the rows.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/fold.h"
#include "runtime/catalogue/pool.h"

namespace sylvite::algorithm {

using Window = WindowAxis<Expr>;

// Leaves out the taps at either end that are on padding in every window.
inline Taps useful_taps(const Window &window) {
    if (literal(window.taps)) {
        return {0, window.taps};
    }
    const Expr last_start = (window.windows - 1) * window.stride - window.before;
    const Expr first = max(ceil_div(-last_start, window.dilation), 0);
    const Expr last = min((window.size - 1 + window.before) / window.dilation, window.taps - 1);
    return {first, last - first + 1};
}

// With such a stride, a vector of windows is a dense load, or a shuffle of two.
inline Expr has_short_stride(const Window &window) {
    return window.stride <= 2;
}

// Returns the position of one tap of window `index`. With a long stride the index is clamped, since
// the windows that only fill up a vector would lie far past the image.
inline Expr tap_position(const Window &window, const Expr &index, const Expr &tap) {
    const Expr kept = select(has_short_stride(window), index, min(index, window.windows - 1));
    return kept * window.stride + tap * window.dilation - window.before;
}

// Returns the number of taps that the average of window x divides by.
inline Func tap_count(const std::string &name, const Window &window, const Expr &count_padding,
                      Type real) {
    const Expr start = tap_position(window, x, 0);
    const Expr low = select(count_padding, -window.before, 0);
    const Expr high = window.size - 1 + select(count_padding, window.after, 0);
    const Expr first = max(ceil_div(low - start, window.dilation), 0);
    const Expr last = min((high - start) / window.dilation, window.taps - 1);
    Func count(name);
    count(x) = cast(real, max(last - first + 1, 1));
    return count;
}

struct Pool {
    Window columns, rows;
    Func down;                    // This spans the input's columns and the output's rows.
    Func across;                  // This spans the output.
    std::vector<Func> tap_counts; // Only an average has these.
    Func result;
};

// This gives the values of read_or, written so that a schedule can partition the loop over rows.
inline Expr read_window(const Expr &outside, const Image &image, Dense dense, const Expr &row) {
    if (dense != Dense::x && dense != Dense::c) {
        return read_or(outside, image, dense, x, row);
    }
    const auto read = [&](const Expr &column, const Expr &channel) -> Expr {
        return image.at(column, clamp_within(likely(row), image.height), channel, n);
    };
    const Expr value = dense == Dense::x
                           ? read_within(x, image.width, outside, true,
                                         [&](const Expr &at) { return read(at, c); })
                           : read_within(x, image.width, outside, false, [&](const Expr &column) {
                                 return masked_load(c, image.channels, [&](const Expr &at) {
                                     return read(column, at);
                                 });
                             });
    return select(is_within(row, image.height), likely(value), outside);
}

// Given a `pixel` size, `image` is flat rows, but the result still has channels.
template <typename Combine>
Pool pool(const Image &image, const Window &columns, const Window &rows, Dense dense,
          const Expr &pixel, const Expr &identity, const Combine &combine) {
    const auto reduce = [&](const std::string &name, const Window &window, const auto &read) {
        const Taps taps = useful_taps(window);
        return fold(name, {x, y, c, n}, taps, Tuple(identity),
                    [&](const Tuple &so_far, const Expr &tap) {
                        return Tuple(so_far[0].same_as(identity) ? read(tap)
                                                                 : combine(so_far[0], read(tap)));
                    });
    };
    Pool s{columns, rows};
    s.down = reduce("pool_down", rows, [&](const Expr &tap) {
        return read_window(identity, image, dense, tap_position(rows, y, tap));
    });
    s.across = reduce("pool_across", columns, [&](const Expr &tap) -> Expr {
        const Expr column = tap_position(columns, x, tap);
        return pixel.defined() ? s.down(column * pixel + c, y, 0, n) : s.down(column, y, c, n);
    });
    return s;
}

// This is greater_of in two instructions. It is right only on a CPU, for floats that come straight
// from memory.
inline Expr greater_loaded(const Expr &a, const Expr &b) {
    return a.type().is_float() ? choose(is_equal(a, a), choose(is_less(b, a), a, b), a) : max(a, b);
}

inline Pool max_pool(const Image &image, const Window &columns, const Window &rows, Dense dense,
                     const Expr &pixel = {}, bool is_converted = false) {
    Pool s = pool(image, columns, rows, dense, pixel, image.type().min(),
                  dense == Dense::overreadable || is_converted ? greater_of : greater_loaded);
    s.result = define("max_pool", s.across(x, y, c, n));
    return s;
}

inline Pool avg_pool(const Image &image, const Window &columns, const Window &rows,
                     const Expr &count_padding, Dense dense, const Expr &pixel = {}) {
    Pool s = pool(image, columns, rows, dense, pixel, constant(image.type(), 0), std::plus<Expr>());
    s.tap_counts = {tap_count("column_count", columns, count_padding, image.type()),
                    tap_count("row_count", rows, count_padding, image.type())};
    s.result = define("avg_pool", s.across(x, y, c, n) / (s.tap_counts[0](x) * s.tap_counts[1](y)));
    return s;
}

} // namespace sylvite::algorithm
