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
    Func down;                    // This spans the input's columns and the output's rows.
    Func across;                  // This spans the output.
    std::vector<Func> tap_counts; // Only an average has these.
    Func result;
};

template <typename Combine>
Pool pool(const Image &image, const Window &columns, const Window &rows, Dense dense,
          const Expr &identity, const Combine &combine) {
    const auto reduce = [&](const std::string &name, const Window &window, const auto &read) {
        const Taps taps = useful_taps(window);
        return fold(name, {x, y, c, n}, taps, Tuple(identity),
                    [&](const Tuple &so_far, const Expr &tap) {
                        return Tuple(so_far[0].same_as(identity) ? read(tap)
                                                                 : combine(so_far[0], read(tap)));
                    });
    };
    Pool s;
    s.down = reduce("pool_down", rows, [&](const Expr &tap) {
        return read_or(identity, image, dense, x, tap_position(rows, y, tap));
    });
    s.across = reduce("pool_across", columns, [&](const Expr &tap) -> Expr {
        return s.down(tap_position(columns, x, tap), y, c, n);
    });
    return s;
}

inline Pool max_pool(const Image &image, const Window &columns, const Window &rows, Dense dense) {
    Pool s = pool(image, columns, rows, dense, image.type().min(), greater_of);
    s.result = define("max_pool", s.across(x, y, c, n));
    return s;
}

inline Pool avg_pool(const Image &image, const Window &columns, const Window &rows,
                     const Expr &count_padding, Dense dense) {
    Pool s = pool(image, columns, rows, dense, constant(image.type(), 0), std::plus<Expr>());
    s.tap_counts = {tap_count("column_count", columns, count_padding, image.type()),
                    tap_count("row_count", rows, count_padding, image.type())};
    s.result = define("avg_pool", s.across(x, y, c, n) / (s.tap_counts[0](x) * s.tap_counts[1](y)));
    return s;
}

} // namespace sylvite::algorithm
