// The integral image, or summed-area table, is S(x, y) = the sum of image(i, j) over i < x and j <
// y. So each row is the row above plus a prefix sum along the input's row. The adjoint runs the
// same sums backwards.
//
// Rows are taken in bands. A cheap first pass totals each band's columns, and from those totals
// every band can start without waiting for the one before it.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/comb_scan.h"

namespace sylvite::algorithm {

struct Integral {
    Func group_totals;   // Here y counts groups of 16 rows, whose sums fit the summands' type.
    Func band_totals;    // Here y counts bands.
    Func earlier_totals; // This sums all the bands before band y.
    CombScan band_start;
    CombScan row;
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
    Func interior{}; // These are the same, but may be read only in the input's columns.
};

template <typename Term>
IntegralProblem integral_problem(const Image &image, const IntegralShape &shape, Type type,
                                 Dense dense, const Term &term) {
    const Expr column = x - shape.shift * shape.pixel;
    const Expr row = y - shape.shift;
    const Expr sample = read_or(constant(image.type(), 0), image, dense, column, row);
    const Expr inner =
        term(image.at(unsafe_promise_clamped(column, 0, image.width - 1),
                      clamp_within(row, image.height), clamp_within(c, image.channels), n));
    return {image.with(define("summand", term(sample))), shape, type,
            define("inner_summand",
                   select(is_within(row, image.height), inner, constant(inner.type(), 0)))};
}

inline Integral banded_sums(const IntegralProblem &problem, int fewest_rows = 64) {
    const Image &image = problem.summands;
    const Func source = image.at;
    const IntegralShape &shape = problem.shape;
    const Type type = problem.type;
    // Bands follow from the shape alone, so that float sums do not depend on the thread count.
    constexpr int kWantedTasks = 16;
    constexpr int kGroup = 16;
    const Expr wanted_bands =
        max(min(kWantedTasks / (image.channels * image.batch), shape.height / fewest_rows), 1);
    const Expr band_groups = ceil_div(shape.height, wanted_bands * kGroup);
    const Expr band_rows = band_groups * kGroup;
    const Expr bands = ceil_div(shape.height, band_rows);
    const auto row_at = [&](const Expr &step) {
        return unsafe_promise_clamped(
            shape.direction == Direction::forward ? step : shape.height - 1 - step, 0,
            shape.height - 1);
    };

    Integral s;
    const RDom in_group(0, kGroup, "in_group");
    s.group_totals = define("group_totals", constant(image.type(), 0));
    s.group_totals(x, y, c, n) += source(x, row_at(y * kGroup + in_group), c, n);
    const RDom in_band(0, band_groups, "in_band");
    s.band_totals = define("band_totals", constant(type, 0));
    s.band_totals(x, y, c, n) += cast(type, s.group_totals(x, y * band_groups + in_band, c, n));
    RDom earlier(0, bands - 1, "earlier");
    earlier.where(earlier < y);
    s.earlier_totals = define("earlier_totals", constant(type, 0));
    s.earlier_totals(x, y, c, n) += s.band_totals(x, earlier, c, n);
    const auto scan = [&](const std::string &name, const Func &rows, const Func &interior) {
        return comb_scan(name, rows, type, shape.width, shape.pixel, shape.direction, interior);
    };
    s.band_start = scan("band_start", s.earlier_totals, {});
    // Halide cannot tell which band a task has, and sets aside scratch for every one. With an axis
    // of their own, bands take a row each, and not the whole image.
    const auto by_bands = [&](const Func &rows) {
        if (!rows.defined()) {
            return rows;
        }
        const Var band("band");
        Func banded("by_bands");
        banded(x, y, band, c, n) = rows(x, row_at(band * band_rows + y), c, n);
        return banded;
    };
    s.row = scan("row_sums", by_bands(source), by_bands(problem.interior));

    s.rows = RDom(0, band_rows, 0, bands, "rows");
    // Halide would solve a comparison for the row, and then set aside every row of the solution.
    s.rows.where((s.rows.y * band_rows + s.rows.x) / shape.height == 0);
    const Expr row = row_at(s.rows.y * band_rows + s.rows.x);
    const Func sums = define("integral", Halide::undef(type));
    // Unlike a select, this loads only the row that it takes.
    const Expr above =
        ir::Call::make(type, ir::Call::if_then_else,
                       {s.rows.x == 0, s.band_start.sums(x, s.rows.y, c, n),
                        sums(x, row_at(s.rows.y * band_rows + max(s.rows.x - 1, 0)), c, n)},
                       ir::Call::PureIntrinsic);
    sums(x, row, c, n) = s.row.sums(x, s.rows.x, s.rows.y, c, n) + above;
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
