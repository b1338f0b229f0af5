// Correlation for patches of one pixel, and its adjoint:
//
//   volume(x, y, offset) = scale * sum over c of a(x, y, c) * b(x + dx, y + dy, c)
//
// This is the banded matrix product of correlation.h, with two changes. The image that moves is
// padded once, as a whole, and each register tile of sums is stored straight to its place in the
// result, with no pass to reorder it.
#pragma once

#include "generators/algorithms/correlation_scatter.h"

namespace sylvite::algorithm {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a generator cannot go on without it.
inline const Var image_run("image_run");

// The batch is taken in runs of `at_once` images. The last run may be short.
struct Batching {
    Expr groups, batch, at_once;
};

// A band is a few rows of one part of one group of one image. Bands are numbered on through all of
// those, so that `band` alone picks out a task.
class NumberedBands {
public:
    // A part has at most `height` rows.
    NumberedBands(const Expr &height, const Expr &parts, const Batching &batching, int rows)
        : each_(max(ceil_div(height, rows), 1)), parts_(max(parts, 1)),
          groups_(max(batching.groups, 1)), batch_(batching.batch),
          at_once_(max(batching.at_once, 1)), rows_(rows) {}

    [[nodiscard]] Expr count() const { return each_ * parts_ * groups_ * batch_; }
    [[nodiscard]] Expr in_a_run() const { return max(each_ * parts_ * groups_ * at_once_, 1); }
    [[nodiscard]] Expr top(const Expr &number = band) const { return number % each_ * rows_; }

    // `value`, with the part, group and n of a band.
    [[nodiscard]] Expr in(const Expr &value, const Expr &number = band) const {
        const Expr rest = number / each_;
        return ir::substitute({{part.name(), clamp_within(rest % parts_, parts_)},
                               {group.name(), clamp_within(rest / parts_ % groups_, groups_)},
                               {n.name(), clamp_within(rest / parts_ / groups_, batch_)}},
                              value);
    }

    // Defines `padded`, which counts images within their run so that its size is that of one run.
    void define_padded(Func padded, const Expr &value) const {
        padded(x, c, y, part, group, n, image_run) =
            ir::substitute(n.name(), clamp_within(image_run * at_once_ + n, batch_), value);
    }

    // Reads it for a band.
    [[nodiscard]] Expr read_padded(const Func &padded, const Expr &column, const Expr &channel,
                                   const Expr &row, const Expr &phase) const {
        return in(padded(column, channel, row, phase, group, clamp_within(n % at_once_, at_once_),
                         band / in_a_run()));
    }

private:
    Expr each_, parts_, groups_, batch_, at_once_;
    int rows_;
};

// Here y is the row within a band.
struct PixelCorrelation {
    Func padded;  // (x, c, image row, phase of the columns, group, n, image_run).
    Func operand; // (x, y, c, band) of a, or for the adjoint the weights, (x, y, dx, dy, band).
    Func dot;     // (x, y, dx, b_row, band), or for the adjoint (x, y, c, band).
    RDom place;   // The update of `result` runs over the same axes as `dot`, less x.
    Expr bands_in_a_run;
    Func result = Func("scattered");
    std::vector<Func> tables{};

    // Stores `value` at a row and a channel, which may name the band's part and group. `holds` has
    // further positions that must be within sizes. Halide must be able to bound the channel, since
    // a promise would turn the masked store of a row's end into a loop, and a clamp slows every
    // store.
    void store(const NumberedBands &bands, const Image &size, const Expr &row, const Expr &channel,
               const Expr &value, std::vector<std::pair<Expr, Expr>> holds = {}) {
        const Expr number = place[place.dimensions() - 1];
        holds.emplace_back(row, size.height);
        for (const auto &[position, end] : holds) {
            place.where(is_within(hide_from_bounds_inference(bands.in(position, number)), end));
        }
        result(x, y, c, n) = Halide::undef(value.type());
        result(x, clamp_within(bands.in(row, number), size.height), bands.in(channel, number),
               bands.in(n, number)) = bands.in(value, number);
    }
};

// `volume` gives the result's size.
inline PixelCorrelation pixel_correlation(const Image &a, const Image &b,
                                          const CorrelationProblem &problem,
                                          const CorrelationParts &parts, const Image &volume,
                                          const Batching &batching, const CorrelationForm &form) {
    const Sampling &columns = problem.columns;
    const Sampling &rows = problem.rows;
    const Expr zero = constant(a.type(), 0);
    const NumberedBands bands(ceil_div(volume.height, parts.classes),
                              parts.across * parts.down * min(parts.classes, volume.height),
                              batching, form.band_rows);
    const auto sample = [&](const Image &image, const Expr &origin, const Expr &row) {
        return read_or(zero, image, form.dense, ir::simplify(origin + x * columns.stride), row,
                       group * problem.group_channels + c);
    };
    PixelCorrelation s{Func("padded"), Func("a_samples"), Func("dot"),
                       RDom(0, form.band_rows, 0, ceil_div(parts.column_offsets, parts.across), 0,
                            ceil_div(parts.row_offsets, parts.down) + form.band_rows - 1, 0,
                            bands.count(), "place"),
                       bands.in_a_run()};
    bands.define_padded(s.padded, sample(b, columns.b_origin, y));
    s.operand(x, y, c, band) =
        bands.in(sample(a, columns.a_origin, rows.a_origin + (bands.top() + y) * rows.stride));

    const Expr row_of_b = bands.in(rows.b_origin + (bands.top() + b_row) * rows.stride);
    RDom channel(0, problem.group_channels, "channel");
    channel.where(is_within(hide_from_bounds_inference(row_of_b), b.height));
    const Expr phase = clamp_within(part % parts.across, parts.across);
    s.dot(x, y, dx, b_row, band) = zero;
    s.dot(x, y, dx, b_row, band) +=
        s.operand(x, y, channel, band) * bands.read_padded(s.padded, x + dx * problem.column_step,
                                                           channel,
                                                           clamp_within(row_of_b, b.height), phase);

    const Expr right = s.place.y * parts.across + phase;
    const Expr below = (s.place.z - s.place.x) * parts.down + part / parts.across % parts.down;
    Expr listed = right;
    std::vector holds{std::pair(below, parts.row_offsets)};
    if (literal(parts.across) != 1) {
        holds.emplace_back(right, parts.column_offsets);
        listed = clamp_within(right, parts.column_offsets);
    }
    s.store(bands, volume,
            (bands.top(s.place.w) + s.place.x) * parts.classes + part / parts.across / parts.down,
            (group * parts.row_offsets + clamp_within(below, parts.row_offsets)) *
                    parts.column_offsets +
                listed_at(listed, parts.column_offsets, parts.is_mirrored),
            cast(a.type(), problem.scale) * s.dot(x, s.place.x, s.place.y, s.place.z, s.place.w),
            holds);
    return s;
}

// This gives what correlation_grad does, at the size of `other`. With a larger patch or a stride,
// `upstream` must already be spread, as CorrelationGradProblem::is_spread describes.
inline PixelCorrelation pixel_correlation_grad(const Image &other, const Func &upstream,
                                               const CorrelationGradProblem &problem,
                                               const Batching &batching,
                                               const CorrelationForm &form) {
    const CorrelationAxis<Expr> &columns = problem.columns;
    const CorrelationAxis<Expr> &rows = problem.rows;
    const Expr zero = constant(other.type(), 0);
    const GradientReads reads(problem);
    const NumberedBands bands(ceil_div(other.height, rows.offset_step),
                              min(rows.offset_step, other.height), batching, form.band_rows);
    PixelCorrelation s{
        Func("padded"), Func("weights"), Func("dot"),
        RDom(0, form.band_rows, 0, problem.group_channels, 0, bands.count(), "place"),
        bands.in_a_run()};
    s.tables = {reads.column_patches, reads.row_patches};
    bands.define_padded(s.padded, reads.sample(other, form.dense, y));
    const Expr a_row = select(problem.for_b, reads.other_row(bands.top() + y + dy),
                              reads.own_row(bands.top() + y));
    s.operand(x, y, dx, dy, band) = bands.in(reads.spread_weight(upstream, form.dense, a_row, dy));

    const auto dot = [&] { return s.dot(x, y, c, band); };
    // Adds `count` rows of the other image from `first` on, to the band's rows that `reach` them.
    const auto add_rows = [&](const Expr &first, const Expr &count, const Expr &reach) {
        RDom tap(0, columns.offsets, 0, count, "tap");
        const Expr row = bands.in(reads.other_row(bands.top() + first + tap.y));
        tap.where(is_within(hide_from_bounds_inference(row), other.height));
        const Expr weight =
            s.operand(x, y, tap.x, clamp_within(first + tap.y - y, rows.offsets), band);
        const Expr sample = bands.read_padded(s.padded, x + tap.x * columns.offset_step, c,
                                              clamp_within(row, other.height), 0);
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

    const Expr row = bands.top(s.place.z) + s.place.x;
    s.store(bands, other, reads.own_row(row), group * problem.group_channels + s.place.y,
            reads.finished(s.dot(x, s.place.x, s.place.y, s.place.z),
                           clamp_within(row, ceil_div(other.height, rows.offset_step))));
    return s;
}

} // namespace sylvite::algorithm
