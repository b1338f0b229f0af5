// Some algorithms work on a tile as a whole, as a sort or a transform does. Their stages are
// indexed by a position within the tile and by the tile's number.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

// Returns `index`, which is taken to lie from 0 to size - 1 and is not clamped.
inline Expr taken_within(const Expr &index, const Expr &size) {
    return ir::promise_clamped(index, 0, size - 1);
}

// Cuts each plane of `size` into the fewest tiles that keep within the limits, as evenly as it can.
// They are numbered across, down, by channel and then by image.
struct Tiling {
    Image size;
    Expr across, down, width, height;
    Var tile{"tile"};

    Tiling(const Image &whole, const Expr &most_width, const Expr &most_height)
        : size(whole), across(max(ceil_div(whole.width, most_width), 1)),
          down(max(ceil_div(whole.height, most_height), 1)),
          width(max(ceil_div(whole.width, across), 1)),
          height(max(ceil_div(whole.height, down), 1)) {}

    [[nodiscard]] Expr count() const { return across * down * size.channels * size.batch; }
    [[nodiscard]] Expr left(const Expr &number) const { return number % across * width; }
    [[nodiscard]] Expr top(const Expr &number) const { return number / across % down * height; }
    [[nodiscard]] Expr width_within(const Expr &number) const {
        return min(width, size.width - left(number));
    }
    [[nodiscard]] Expr channel(const Expr &number) const {
        return clamp_within(number / (across * down) % size.channels, size.channels);
    }
    [[nodiscard]] Expr image(const Expr &number) const {
        return clamp_within(number / (across * down * size.channels), size.batch);
    }

    // Returns the image that has `value` at (column, row) of each tile. All four depend on `over`,
    // which is narrowed to the places that lie in both the tile and the image.
    [[nodiscard]] Func assembled(RDom over, const Expr &column, const Expr &row, const Expr &number,
                                 const Expr &value) const {
        over.where(hide_from_bounds_inference(column) < width_within(number));
        over.where(hide_from_bounds_inference(row) < min(height, size.height - top(number)));
        Func result = define("assembled", Halide::undef(value.type()));
        result(taken_within(left(number) + column, size.width),
               taken_within(top(number) + row, size.height), channel(number), image(number)) =
            value;
        return result;
    }
};

} // namespace sylvite::algorithm
