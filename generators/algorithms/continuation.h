// A separable window needs no copy of the image with its whole border. Its first pass runs down the
// image's own columns, and the rows that it gives are then continued sideways. And since a border
// only repeats what the image holds, a window far longer than an axis folds into a short one.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/fold.h"

namespace sylvite::algorithm {

// One axis of an image with its border. `size` counts pixels.
struct BorderedAxis {
    Expr border, size;

    [[nodiscard]] Expr is_periodic() const {
        return is_border(border, Border::reflect) || is_border(border, Border::wrap);
    }
    [[nodiscard]] Expr period() const {
        return select(is_border(border, Border::wrap), size, max(2 * size - 2, 1));
    }
    // Leaves out the taps that lie outside the image for every pixel.
    [[nodiscard]] Taps clipped(const Taps &taps) const {
        const Expr first = max(taps.first, 1 - size);
        return {first, min(taps.first + taps.count, size) - first};
    }
};

// Continues Funcs of one size by a border, along one axis at a time.
struct Continuation {
    Image image;
    Expr pixel, border;
    Extended extended = extend(image, pixel, border);

    [[nodiscard]] BorderedAxis horizontal() const { return {border, image.width / pixel}; }
    [[nodiscard]] BorderedAxis vertical() const { return {border, image.height}; }

    // The result may be over-read along its rows.
    [[nodiscard]] Func down(const Func &values) const {
        const Expr row = unsafe_promise_clamped(extended.source_row(y), 0, image.height - 1);
        return define("continued_down",
                      select(is_zero_outside() && !is_within(y, image.height),
                             constant(values.type(), 0),
                             values(clamp_within(likely(x), image.width), row, c, n)));
    }

    [[nodiscard]] Func across(const Func &values) const {
        const Expr inside = is_within(x, image.width);
        const Expr column = unsafe_promise_clamped(
            select(inside, likely(x), clamp_within(extended.source_column(x), image.width)), 0,
            image.width - 1);
        return define("continued_across",
                      select(inside || !is_zero_outside(), likely(values(column, y, c, n)),
                             constant(values.type(), 0)));
    }

    [[nodiscard]] Expr is_zero_outside() const { return is_border(border, Border::constant); }
};

} // namespace sylvite::algorithm
