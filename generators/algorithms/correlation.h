// The correlation core: a banded matrix product, skewed so that rows share their loads.
//
// Output row y at offset dy reads row y + dy of b. So a band of neighbouring output rows, taken
// by the row of b that they read, needs each vector of b only once.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

// NOLINTBEGIN(bugprone-throwing-static-initialization): a generator cannot go on without them.
inline const Var dx("dx");
inline const Var dy("dy");
inline const Var band("band");
inline const Var b_row("b_row"); // Counted from the band's first.
inline const Var pass("pass");
inline const Var part("part"); // Tells apart problems that differ only in their origins.
inline const Var group("group");
// NOLINTEND(bugprone-throwing-static-initialization)

// Along one axis, tap t of position p is at origin + p * stride + t * tap_step.
struct Sampling {
    Expr a_origin, b_origin; // May depend on `part`.
    Expr stride, taps, tap_step;
};

struct CorrelationProblem {
    Sampling columns, rows;
    Expr column_step; // Offset (dx, dy) pairs position (x, y) with (x + dx * column_step, y + dy).
    Expr group_channels;
    Expr scale;
};

// What the speed of a form depends on, and its values do not beyond rounding.
struct CorrelationForm {
    int band_rows;
    int most_channels; // In one pass.
    Dense dense;
    bool has_full_passes = false; // Each has `most_channels`, filled up with zeros.
    // A pass of the gradient stays within a short stretch of the other image's row.
    int most_offsets = 32, longest_stretch = 128;
};

struct Correlation {
    CorrelationForm form;
    Func a_samples, b_samples; // (x, y, c, pass, part, group, n).
    RDom channels;             // Of one pass.
    Func dot;                  // (x, y, dx, b_row, band, pass, part, group, n).
    RDom passes;               // One for each tap and block of channels.
    Func total;                // `dot` without the pass.
    Func volume;               // (x, y, dx, dy, part, group, n).
};

inline Correlation correlation(const Image &a, const Image &b, const CorrelationProblem &problem,
                               const CorrelationForm &form) {
    const auto &[columns, rows, column_step, group_channels, scale] = problem;
    const Expr zero = constant(a.type(), 0);
    const Expr blocks = ceil_div(group_channels, form.most_channels);
    const Expr block_channels =
        form.has_full_passes ? form.most_channels : ceil_div(group_channels, blocks);
    const auto row_of = [&](const Expr &origin, const Expr &row, const Expr &in_pass) {
        return origin + row * rows.stride +
               in_pass / blocks / columns.taps % rows.taps * rows.tap_step;
    };
    const auto samples = [&](const std::string &name, const Image &image, Expr Sampling::*origin) {
        const Expr column =
            columns.*origin + x * columns.stride + pass / blocks % columns.taps * columns.tap_step;
        const Expr channel = pass % blocks * block_channels + c;
        Func func(name);
        func(x, y, c, pass, part, group, n) =
            select(channel < group_channels,
                   read_or(zero, image, form.dense, column, row_of(rows.*origin, y, pass),
                           group * group_channels + channel),
                   zero);
        return func;
    };

    Correlation s{.form = form,
                  .a_samples = samples("a_samples", a, &Sampling::a_origin),
                  .b_samples = samples("b_samples", b, &Sampling::b_origin),
                  .channels = RDom(0, block_channels, "channel"),
                  .dot = Func("dot"),
                  .passes = RDom(0, blocks * columns.taps * rows.taps, "passes"),
                  .total = Func("total"),
                  .volume = Func("volume")};
    const Expr top = band * form.band_rows;
    s.dot(x, y, dx, b_row, band, pass, part, group, n) = zero;
    s.dot(x, y, dx, b_row, band, pass, part, group, n) +=
        s.a_samples(x, top + y, s.channels, pass, part, group, n) *
        s.b_samples(x + dx * column_step, top + b_row, s.channels, pass, part, group, n);
    s.passes.where(is_within(row_of(rows.b_origin, top + b_row, s.passes), b.height));
    s.total(x, y, dx, b_row, band, part, group, n) = zero;
    s.total(x, y, dx, b_row, band, part, group, n) +=
        s.dot(x, y, dx, b_row, band, s.passes, part, group, n);
    const Expr row_in_band = y % form.band_rows;
    s.volume(x, y, dx, dy, part, group, n) =
        cast(a.type(), scale) *
        s.total(x, row_in_band, dx, dy + row_in_band, y / form.band_rows, part, group, n);
    return s;
}

} // namespace sylvite::algorithm
