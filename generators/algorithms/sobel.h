// These are Sobel's derivatives, which are [-1, 0, 1] along one axis times [1, 2, 1] along the
// other, and Harris's response, which is made of them.
#pragma once

#include "generators/algorithms/arithmetic.h"
#include "generators/algorithms/box.h"
#include "generators/algorithms/stencil.h"

namespace sylvite::algorithm {

struct Slope {
    Expr dx, dy;

    [[nodiscard]] Expr length() const { return sqrt(dx * dx + dy * dy); }
};

// `source` must be defined everywhere. Both derivatives share the two diagonal differences.
inline Slope sobel_of(const Func &source, const Expr &pixel) {
    const auto at = [&](int right, int down) -> Expr {
        return source(x + right * pixel, y + down, c, n);
    };
    const Expr falling = at(1, 1) - at(-1, -1);
    const Expr rising = at(1, -1) - at(-1, 1);
    return {falling + rising + 2 * (at(1, 0) - at(-1, 0)),
            falling - rising + 2 * (at(0, 1) - at(0, -1))};
}

inline Slope sobel(const Image &image, const Edges &edges) {
    const Slope slope = sobel_of(with_border(real_image(image), edges), edges.pixel);
    return {define("sobel_dx", slope.dx)(x, y, c, n), define("sobel_dy", slope.dy)(x, y, c, n)};
}

// Returns the gradient for an image like `shape`, given the gradients for its two derivatives.
inline Func sobel_adjoint(const Image &shape, const Slope &upstream, const Edges &edges) {
    return filter_adjoint(
        {shape.with(define("for_dx", upstream.dx)), shape.with(define("for_dy", upstream.dy))},
        edges, [&](const std::vector<Func> &sources) {
            return define("sobel_spread", -sobel_of(sources[0], edges.pixel).dx -
                                              sobel_of(sources[1], edges.pixel).dy);
        });
}

struct Harris {
    Edges slope_edges, window_edges;
    Taps window;
    Slope slope;
    Expr xx, xy, yy; // These sum products of the derivatives over the window.
    Expr scale;      // Each product is multiplied by this.
};

// Derivatives of samples of `type` count in this unit. Applying it early keeps the response of
// 16-bit images far from overflow.
inline Expr harris_unit(Type type, const Expr &window) {
    const Type real = real_type(type);
    return 1 / (4 * cast(real, window) * cast(real, white(type)));
}

inline Harris harris_sums(const Image &image, const Expr &window, const Expr &pixel) {
    const Expr reflect = static_cast<int>(Border::reflect);
    Harris s{{reflect, 1, pixel}, {reflect, window / 2, pixel}, {-(window / 2), window}};
    s.slope = sobel(image, s.slope_edges);
    const Expr unit = harris_unit(image.type(), window);
    s.scale = unit * unit;
    const auto summed = [&](const Expr &product) -> Expr {
        const Func bordered =
            with_border(image.with(define("product", product * s.scale)), s.window_edges);
        return box_sum(bordered, s.window, pixel)(x, y, c, n);
    };
    s.xx = summed(s.slope.dx * s.slope.dx);
    s.xy = summed(s.slope.dx * s.slope.dy);
    s.yy = summed(s.slope.dy * s.slope.dy);
    return s;
}

inline Func harris_response(const Expr &xx, const Expr &xy, const Expr &yy, const Expr &k) {
    return define("harris", xx * yy - xy * xy - k * (xx + yy) * (xx + yy));
}

inline Func harris(const Harris &s, const Expr &k) {
    return harris_response(s.xx, s.xy, s.yy, k);
}

// This gives the same for a small window. The two derivatives get the border in place of their
// three products, and each product is one FMA of a sum down the columns, so it is never stored.
inline Func harris_of_few_taps(const Image &image, const Expr &window, const Expr &pixel,
                               const Expr &k) {
    const Expr reflect = static_cast<int>(Border::reflect);
    const Slope slope = sobel(image, {reflect, 1, pixel});
    const auto bordered = [&](const Expr &derivative) {
        const Func scaled = define("scaled", derivative * harris_unit(image.type(), window));
        return with_border(image.with(scaled), {reflect, window / 2, pixel});
    };
    const Func dx = bordered(slope.dx);
    const Func dy = bordered(slope.dy);
    const Taps taps{-(window / 2), window};
    const auto summed = [&](const Func &a, const Func &b) -> Expr {
        const Func down = sum_of("box_down", {x, y, c, n}, taps, [&](const Expr &tap) {
            return a(x, y + tap, c, n) * b(x, y + tap, c, n);
        });
        return sum_of("box_across", {x, y, c, n}, taps, [&](const Expr &tap) -> Expr {
            return down(x + tap * pixel, y, c, n);
        })(x, y, c, n);
    };
    const std::array sums{summed(dx, dx), summed(dx, dy), summed(dy, dy)};
    return harris_response(sums[0], sums[1], sums[2], k);
}

inline Func harris_adjoint(const Harris &s, const Expr &k, const Image &dy) {
    const auto spread = [&](const Expr &slope) -> Expr {
        const Image share = dy.with(define("share", multiply_no_nan(dy.here(), slope * s.scale)));
        return filter_adjoint({share}, s.window_edges, [&](const std::vector<Func> &sources) {
            return box_sum(sources[0], {1 - s.window.first - s.window.count, s.window.count},
                           s.window_edges.pixel);
        })(x, y, c, n);
    };
    const Expr trace = 2 * k * (s.xx + s.yy);
    const Expr xx = spread(s.yy - trace);
    const Expr xy = spread(-2 * s.xy);
    const Expr yy = spread(s.xx - trace);
    const auto share = [&](const Expr &squares, const Expr &own, const Expr &other) {
        return multiply_no_nan(squares, 2 * own) + multiply_no_nan(xy, other);
    };
    return sobel_adjoint(dy, {share(xx, s.slope.dx, s.slope.dy), share(yy, s.slope.dy, s.slope.dx)},
                         s.slope_edges);
}

} // namespace sylvite::algorithm
