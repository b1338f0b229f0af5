// The integral image, or summed-area table, is S(x, y) = the sum of image(i, j) over i < x and j <
// y. So each row is the row above plus a prefix sum along the input's row. The adjoint runs the
// same sums backwards.
//
// Rows are taken in bands. A cheap first pass totals each band's columns, and from those totals
// every band can start without waiting for the one before it.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/row_scan.h"

namespace sylvite::algorithm {

struct Integral {
    Func band_totals;    // Here y counts bands.
    Func earlier_totals; // This sums all the bands before band y.
    RowScan band_start;
    RowScan row;
    RDom rows; // The update of `result` runs over these: the row in a band, and then the band.
    Image result;
};

struct IntegralShape {
    Expr width, height; // This is the result's size. Its width counts elements.
    Expr pixel;
    Expr shift; // Input pixel p enters the sums at p + shift, along both axes.
    Direction direction;
};

struct IntegralProblem {
    // These are already shifted, and are zero outside. Their type holds the sum of 16 of them.
    Image summands;
    IntegralShape shape;
    Type type;
};

template <typename Term>
IntegralProblem integral_problem(const Image &image, const IntegralShape &shape, Type type,
                                 Dense dense, const Term &term) {
    const Expr sample = read_or(constant(image.type(), 0), image, dense,
                                x - shape.shift * shape.pixel, y - shape.shift);
    return {image.with(define("summand", term(sample))), shape, type};
}

inline Integral banded_sums(const IntegralProblem &problem) {
    const Image &image = problem.summands;
    const Func source = image.at;
    const IntegralShape &shape = problem.shape;
    const Type type = problem.type;
    // Bands follow from the shape alone, so that float sums do not depend on the thread count.
    constexpr int kWantedTasks = 16;
    constexpr int kLeastRows = 64;
    const Expr wanted_bands =
        max(min(kWantedTasks / (image.channels * image.batch), shape.height / kLeastRows), 1);
    const Expr band_rows = ceil_div(shape.height, wanted_bands);
    const Expr bands = ceil_div(shape.height, band_rows);
    const auto row_at = [&](const Expr &band, const Expr &row) {
        const Expr step = band * band_rows + row;
        return unsafe_promise_clamped(
            shape.direction == Direction::forward ? step : shape.height - 1 - step, 0,
            shape.height - 1);
    };

    Integral s;
    const RDom in_band(0, band_rows, "in_band");
    s.band_totals = define("band_totals", constant(type, 0));
    s.band_totals(x, y, c, n) += cast(type, source(x, row_at(y, in_band), c, n));
    RDom earlier(0, bands - 1, "earlier");
    earlier.where(earlier < y);
    s.earlier_totals = define("earlier_totals", constant(type, 0));
    s.earlier_totals(x, y, c, n) += s.band_totals(x, earlier, c, n);
    const auto scan = [&](const std::string &name, const Func &rows) {
        return row_scan(name, rows, type, shape.width, shape.pixel, shape.direction);
    };
    s.band_start = scan("band_start", s.earlier_totals);
    s.row = scan("row_sums", source);

    s.rows = RDom(0, band_rows, 0, bands, "rows");
    s.rows.where(s.rows.y * band_rows + s.rows.x < shape.height);
    const Expr row = row_at(s.rows.y, s.rows.x);
    const Func sums = define("integral", Halide::undef(type));
    // A band's first row reads itself, and not the row of another band, for a value that it drops.
    const Expr previous = sums(x, row_at(s.rows.y, max(s.rows.x - 1, 0)), c, n);
    sums(x, row, c, n) = s.row.sums(x, row, c, n) +
                         select(s.rows.x == 0, s.band_start.sums(x, s.rows.y, c, n), previous);
    s.result = {sums, shape.width, shape.height, image.channels, image.batch};
    return s;
}

// `shift` is 1 for the integral image itself, and 0 for what Caffe2 calls its gradient.
inline IntegralProblem integral_image(const Image &image, const Expr &pixel, const Expr &shift,
                                      Type type, const Expr &squared, Dense dense) {
    const Expr growth = 2 * shift - 1;
    const IntegralShape shape{image.width + growth * pixel, image.height + growth, pixel, shift,
                              Direction::forward};
    return integral_problem(image, shape, type, dense, [&](const Expr &sample) {
        if (type == Halide::Int(32)) {
            return cast<uint16_t>(sample);
        }
        const Expr wide = cast(type, sample);
        return type.bits() == 64 ? select(squared, wide * wide, wide) : wide;
    });
}

inline IntegralProblem integral_image_grad(const Image &dy, const Expr &pixel, Dense dense) {
    return integral_problem(dy, {dy.width - pixel, dy.height - 1, pixel, -1, Direction::backward},
                            dy.type(), dense, std::identity());
}

} // namespace sylvite::algorithm
