// These sum the square around each pixel of flat rows, and make filters of such sums. The box sum
// is
//
// S(x, y) = the sum of source(x + i, y + j) over |i| <= radius and |j| <= radius.
//
// It is separable, so every version sums down the columns and then along the rows.
#pragma once

#include "generators/algorithms/float_pair.h"
#include "generators/algorithms/row_scan.h"
#include "runtime/catalogue/box.h"

namespace sylvite::algorithm {

struct Box {
    Expr radius, pixel;

    [[nodiscard]] Expr side() const { return 2 * radius + 1; }
    [[nodiscard]] Taps taps() const { return {-radius, side()}; }
};

// Sums a square of `taps` on a side, in stages that fuse with others. `source` must be defined
// everywhere.
template <typename Add = std::plus<Expr>>
Func box_sum(const Func &source, const Taps &taps, const Expr &pixel, const Add &add = {}) {
    const Expr zero = constant(source.type(), 0);
    const Func down = window_fold("box_down", source, y, taps, 1, zero, add);
    return window_fold("box_across", down, x, taps, pixel, zero, add);
}

// This is the box sum of bytes, at a cost that hardly depends on a small radius. Down the columns
// it is a sliding sum, which adds the row that enters and subtracts the one that leaves. Along the
// rows it is the difference of two prefix sums. Both start afresh in each tile, and so stay small
// and exact. A u32 may wrap, as long as one window's sum does not.
struct TiledBoxSum {
    int tile_width = 1024, tile_height = 64;

    Var tile_x{"tile_x"}, tile_y{"tile_y"};
    // This is indexed from the tile's corner. Its updates clear, start and slide the sums.
    Func down;
    RDom sliding;
    RowScan across;
    Func sum;
};

inline TiledBoxSum tiled_box_sum(const Image &source, const Box &box) {
    TiledBoxSum s;
    const Expr zero = constant(source.type(), 0);
    // Column 0 is the one just left of the tile's first window.
    const Expr column = s.tile_x * s.tile_width + x - (box.radius + 1) * box.pixel;
    const auto sample = [&](const Expr &row) -> Expr {
        return source.at(column, s.tile_y * s.tile_height + row, c, n);
    };
    s.down = Func("box_down");
    const auto down = [&](const Expr &row) { return s.down(x, row, s.tile_x, s.tile_y, c, n); };
    const RDom window(-box.radius, box.side(), "window");
    s.sliding = RDom(1, min(source.height, s.tile_height) - 1, "sliding");
    down(y) = Halide::undef(source.type());
    down(0) = zero;
    down(0) += sample(window);
    down(s.sliding) =
        down(s.sliding - 1) + (sample(s.sliding + box.radius) - sample(s.sliding - box.radius - 1));

    Func from_corner("from_corner");
    // y counts the image's rows here, and not the tile's. Given y % tile_height, Halide would
    // compute all of a tile's rows whenever it needs one.
    from_corner(x, y, s.tile_x, c, n) = select(
        x >= 0, likely(s.down(x, y % s.tile_height, s.tile_x, y / s.tile_height, c, n)), zero);
    const Expr halo = box.side() * box.pixel;
    s.across = row_scan("box_across", from_corner, source.type(),
                        min(source.width, s.tile_width) + halo, box.pixel, Direction::forward);
    const auto total = [&](const Expr &ahead) {
        return s.across.sums(x % s.tile_width + ahead, y, x / s.tile_width, c, n);
    };
    s.sum = define("box_sum", total(halo) - total(0));
    return s;
}

// Divides a box sum by the window's area. A sum of integers must fit 31 bits, and is divided in the
// type `exact`.
inline Expr box_mean(const Func &sum, const Box &box, Type exact = Halide::Float(32)) {
    const Expr total = sum(x, y, c, n);
    const Expr real = total.type().is_float() ? total : cast(exact, cast<int32_t>(total));
    return real * (1 / cast(real.type(), box.side() * box.side()));
}

struct WindowMoments {
    Expr mean, variance;
};

// `sum` and `squares` are i64. They are moved to the nearest whole mean exactly, after which
// nothing cancels, and f32 is enough.
inline WindowMoments moments_of_integers(const Expr &sum, const Expr &squares, const Expr &area) {
    const Expr share = 1 / cast<float>(area);
    const Expr whole = round(cast<float>(sum) * share);
    const Expr centre = cast<int64_t>(cast<int32_t>(whole));
    const Expr excess = sum - centre * area;
    const Expr offset = cast<float>(excess) * share;
    return {exactly(ir::Call::strict_add, whole, offset),
            cast<float>(squares - centre * (sum + excess)) * share - offset * offset};
}

inline WindowMoments moments_of_pairs(const FloatPair &sum, const FloatPair &squares,
                                      const Expr &area) {
    const FloatPair share = FloatPair::nearest(1 / cast<double>(area));
    const FloatPair mean = normalized(sum * share);
    return {mean.high, normalized(squares * share - mean * mean).high};
}

// Compares a sample with Sauvola's threshold, m * (1 + k * (s / R - 1)). m and s are the window's
// mean and standard deviation, and R is half of white.
inline Expr sauvola(const Expr &sample, const WindowMoments &window, const Expr &k) {
    const Expr &mean = window.mean;
    const Type real = mean.type();
    const Expr deviation = sqrt(max(window.variance, 0));
    const Expr half_range = cast(real, white(sample.type())) / 2;
    const Expr threshold = mean * (1 + cast(real, k) * (deviation / half_range - 1));
    return cast<uint8_t>(select(is_less(threshold, cast(real, sample)), 255, 0));
}

} // namespace sylvite::algorithm
