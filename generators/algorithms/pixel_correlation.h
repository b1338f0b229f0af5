// The correlation core and its adjoint for patches of one pixel, in forms whose sums go from
// registers straight to the result. The image that moves is padded once, as a whole.
#pragma once

#include "generators/algorithms/correlation_grad.h"

namespace sylvite::algorithm {

// The size of a result, beside its columns and its offsets or channels.
struct BandCounts {
    Expr height, parts, groups, batch;
};

// Bands are numbered on through parts, groups and images, so that `band` alone picks out a task.
class NumberedBands {
public:
    NumberedBands(const BandCounts &counts, int rows) : counts_(counts), rows_(rows) {}

    [[nodiscard]] Expr count() const {
        return each() * counts_.parts * counts_.groups * counts_.batch;
    }
    [[nodiscard]] Expr top(const Expr &number = band) const { return number % each() * rows_; }

    // `value`, with the part, group and n of a band.
    [[nodiscard]] Expr in(const Expr &value, const Expr &number = band) const {
        std::map<std::string, Expr> place;
        Expr rest = number / each();
        for (const auto &[axis, size] :
             {std::pair(part, counts_.parts), {group, counts_.groups}, {n, counts_.batch}}) {
            place[axis.name()] = clamp_within(rest % size, size);
            rest /= size;
        }
        return ir::substitute(place, value);
    }

    // The row `place.x` of a band, which must be in the result.
    Expr row_at(RDom &place, const Expr &number) const {
        const Expr row = top(number) + place.x;
        place.where(hide_from_bounds_inference(row) < counts_.height);
        return clamp_within(row, counts_.height);
    }

private:
    [[nodiscard]] Expr each() const { return ceil_div(counts_.height, rows_); }

    BandCounts counts_;
    int rows_;
};

// Here y is the row within a band.
struct PixelCorrelation {
    Func padded;  // (x, c, image row, group, n).
    Func operand; // (x, y, c, band) of a, or for the adjoint the weights, (x, y, dx, dy, band).
    Func dot;     // (x, y, dx, b_row, band), or for the adjoint (x, y, c, band).
    RDom place;   // Of the update of `result`: y, then b_row if `dot` has it, and the band.
    Func result;
    std::vector<Func> tables{};
};

// The result is indexed as Correlation::volume. Columns must be the same in every part.
inline PixelCorrelation pixel_correlation(const Image &a, const Image &b,
                                          const CorrelationProblem &problem,
                                          const BandCounts &counts, const Expr &row_offsets,
                                          const CorrelationForm &form) {
    const Sampling &columns = problem.columns;
    const Sampling &rows = problem.rows;
    const Expr zero = constant(a.type(), 0);
    const NumberedBands bands(counts, form.band_rows);
    const auto sample = [&](const Image &image, const Expr &origin, const Expr &row) {
        return read_or(zero, image, form.dense, ir::simplify(origin + x * columns.stride), row,
                       group * problem.group_channels + c);
    };
    PixelCorrelation s{
        Func("padded"), Func("a_samples"), Func("dot"),
        RDom(0, form.band_rows, 0, row_offsets + form.band_rows - 1, 0, bands.count(), "place"),
        Func("volume")};
    s.padded(x, c, y, group, n) = sample(b, columns.b_origin, y);
    s.operand(x, y, c, band) =
        bands.in(sample(a, columns.a_origin, rows.a_origin + (bands.top() + y) * rows.stride));

    const Expr row_of_b = bands.in(rows.b_origin + (bands.top() + b_row) * rows.stride);
    RDom channel(0, problem.group_channels, "channel");
    channel.where(is_within(hide_from_bounds_inference(row_of_b), b.height));
    s.dot(x, y, dx, b_row, band) = zero;
    s.dot(x, y, dx, b_row, band) += s.operand(x, y, channel, band) *
                                    bands.in(s.padded(x + dx * problem.column_step, channel,
                                                      clamp_within(row_of_b, b.height), group, n));

    const Expr number = s.place.z;
    const Expr row = bands.row_at(s.place, number);
    const Expr offset = s.place.y - s.place.x;
    s.place.where(is_within(hide_from_bounds_inference(offset), row_offsets));
    s.result(x, y, dx, dy, part, group, n) = Halide::undef(a.type());
    s.result(x, row, dx, clamp_within(offset, row_offsets), bands.in(part, number),
             bands.in(group, number), bands.in(n, number)) =
        cast(a.type(), problem.scale) * s.dot(x, s.place.x, dx, s.place.y, number);
    return s;
}

// As correlation_grad. With a larger patch or a stride, `upstream` is already totalled for each
// pixel of `a`, from the first patch's corner to the last one's.
inline PixelCorrelation pixel_correlation_grad(const Image &other, const Func &upstream,
                                               const CorrelationGradProblem &problem,
                                               const BandCounts &counts,
                                               const CorrelationForm &form) {
    const CorrelationAxis<Expr> &columns = problem.columns;
    const CorrelationAxis<Expr> &rows = problem.rows;
    const Expr zero = constant(other.type(), 0);
    const GradientReads reads(problem);
    const NumberedBands bands(counts, form.band_rows);
    PixelCorrelation s{Func("padded"),
                       Func("weights"),
                       Func("dot"),
                       RDom(0, form.band_rows, 0, bands.count(), "place"),
                       Func("correlation_grad"),
                       {reads.column_patches, reads.row_patches}};
    s.padded(x, c, y, group, n) = reads.sample(other, form.dense, y);
    const Expr a_row = select(problem.for_b, reads.other_row(bands.top() + y + dy),
                              reads.own_row(bands.top() + y)) -
                       rows.origin;
    const Expr bottom = rows.covered(problem.height);
    const auto read = [&](const Expr &column) -> Expr {
        return upstream(column, clamp_within(a_row, bottom), reads.offset_index(columns, dx),
                        reads.offset_index(rows, dy), group, n);
    };
    s.operand(x, y, dx, dy, band) = bands.in(
        select(is_within(a_row, bottom),
               read_within(reads.a_column() - columns.origin, columns.covered(problem.width), zero,
                           form.dense == Dense::x, read),
               zero));

    const auto dot = [&] { return s.dot(x, y, c, band); };
    // Adds `count` rows of the other image from `first` on, to the band's rows that `reach` them.
    const auto add_rows = [&](const Expr &first, const Expr &count, const Expr &reach) {
        RDom tap(0, columns.offsets, 0, count, "tap");
        const Expr row = bands.in(reads.other_row(bands.top() + first + tap.y));
        tap.where(is_within(hide_from_bounds_inference(row), other.height));
        const Expr weight =
            s.operand(x, y, tap.x, clamp_within(first + tap.y - y, rows.offsets), band);
        const Expr sample = bands.in(s.padded(x + tap.x * columns.offset_step, c,
                                              clamp_within(row, other.height), group, n));
        dot() = select(reach, dot() + weight * sample, dot());
    };
    dot() = zero;
    const int ramp = form.band_rows - 1;
    for (int i = 0; i < ramp; ++i) {
        add_rows(i, clamp(rows.offsets - i, 0, 1), y <= i);
    }
    add_rows(ramp, max(rows.offsets - ramp, 0), ir::const_true());
    for (int i = 0; i < ramp; ++i) {
        add_rows(rows.offsets + i, 1, y > i && y <= max(rows.offsets, 1) + i);
    }

    const Expr number = s.place.y;
    const Expr row = bands.row_at(s.place, number);
    s.result(x, y, c, part, group, n) = Halide::undef(other.type());
    s.result(x, row, c, bands.in(part, number), bands.in(group, number), bands.in(n, number)) =
        bands.in(reads.finished(s.dot(x, s.place.x, c, number), row), number);
    return s;
}

} // namespace sylvite::algorithm
