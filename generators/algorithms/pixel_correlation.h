// Correlation for patches of one pixel, and its adjoint, with vectors along x:
//
//   volume(x, y, offset) = scale * sum over c of a(x, y, c) * b(x + dx, y + dy, c)
//
// The operand that does not move with dx is packed into panels, and the one that does is padded, so
// that the inner loops have no tests.
#pragma once

#include "generators/algorithms/correlation_bands.h"

namespace sylvite::algorithm {

// The axes that tell one part from another follow those that are listed.
struct PixelCorrelation : TileSums {
    Func padded{"padded"}; // (x, c, row).
    // Those of a are (lane, c, y, panel), and the adjoint's weights are (lane, dx, dy, y, panel).
    Func panels{"panels"};
    std::vector<Func> tables{};
};

// Leaves a stage as it was where nothing will read it.
inline Expr only_where(const Expr &is_read, const Expr &value) {
    return select(is_read, value, Halide::undef(value.type()));
}

// Returns `image` at a place, or zero beyond its rows and columns.
inline Expr read_or_zero(const Image &image, Dense dense, const Expr &column, const Expr &row,
                         const Expr &channel) {
    const Expr zero = constant(image.type(), 0);
    const auto read = [&](const Expr &at) -> Expr {
        return image.at(at, clamp_within(row, image.height), clamp_within(channel, image.channels),
                        known_within(n, image.batch));
    };
    return branch(is_within(row, image.height),
                  read_within(column, image.width, zero, dense == Dense::x, read), zero);
}

inline PixelCorrelation pixel_correlation(const Image &a, const Image &b,
                                          const PixelProblem &problem, const PixelForm &form) {
    const ForwardBand rows{problem, form};
    const Expr image_row = problem.row_of_b(b_row);
    const Expr pass_channels = form.pass_size_or(problem.group_channels);
    const Expr own_channel = group * problem.group_channels + pass * pass_channels + c;
    const Expr left = panel * form.lanes;

    PixelCorrelation s;
    s.padded(x, c, b_row, pass, column_phase, row_phase, row_class, group, n) =
        only_where(is_within(image_row, b.height),
                   read_or_zero(b, form.dense, problem.b_column(x), image_row, own_channel));
    s.panels(x, c, y, panel, pass, row_class, group, n) =
        read_or_zero(a, form.dense, problem.a_column(left + x), problem.a_row(y), own_channel);

    RDom channel(0, pass_channels, "channel");
    skip_unless_below(channel, channel, problem.group_channels - pass * pass_channels);
    rows.skip_padding(channel, b, left, form.lanes);
    const auto dot = [&](const Expr &lane, const Expr &of_panel) {
        return s.dot(lane, y, dx, of_panel, band, b_row, pass, column_phase, row_phase, row_class,
                     group, n);
    };
    dot(x, panel) = constant(a.type(), 0);
    dot(x, panel) += s.panels(x, channel, rows.row, panel, pass, row_class, group, n) *
                     s.padded(left + x + dx * problem.column_step, channel, b_row, pass,
                              column_phase, row_phase, row_class, group, n);
    s.result = rows.store(dot(x % form.lanes, x / form.lanes), s.place);
    return s;
}

// This gives what correlation_grad does, at the size of `other`. With a larger patch or a stride,
// `upstream` must already be spread, as CorrelationGradProblem::is_spread describes. A tile whose
// taps are unrolled cannot leave any out, so it is not given `skips_taps`.
inline PixelCorrelation pixel_correlation_grad(const Image &other, const Image &upstream,
                                               const CorrelationGradProblem &problem,
                                               const Expr &groups, const Expr &is_mirrored,
                                               const PixelForm &form, bool skips_taps) {
    const CorrelationAxis<Expr> &columns = problem.columns;
    const CorrelationAxis<Expr> &rows = problem.rows;
    const GradientReads reads(problem);
    const GradientBand bands{reads, other, form, groups};
    const Expr left = panel * form.lanes;
    const Expr column = x + reads.first_offset(columns);

    PixelCorrelation s;
    s.tables = {reads.column_patches, reads.row_patches};
    s.padded(x, c, y, part, group, n) = only_where(
        is_within(reads.other_row(y), other.height),
        select(reads.counts(problem.for_b, column, clamp_within(reads.other_row(y), other.height)),
               read_or_zero(other, form.dense, column, reads.other_row(y),
                            group * problem.group_channels + c),
               constant(other.type(), 0)));
    const Expr offset = (group * rows.offsets + reads.offset_index(rows, dy)) * columns.offsets +
                        listed_at(reads.offset_index(columns, dx), columns.offsets, is_mirrored);
    const Expr a_row = select(problem.for_b, reads.other_row(y + dy), reads.own_row(y));
    s.panels(x, dx, dy, y, panel, part, group, n) =
        only_where(is_within(dy, rows.offsets) && is_within(reads.other_row(y + dy), other.height),
                   read_or_zero(upstream, form.dense, left + reads.a_column() - columns.origin,
                                a_row - rows.origin, offset));
    bands.sum(s.dot, c, [&](RDom &tap, const Expr &row, const Expr &below) {
        if (skips_taps) {
            bands.skip_padding(tap, left, form.lanes);
        }
        return s.panels(x, tap.x, below, bands.top + y, panel, part, group, n) *
               s.padded(left + x + tap.x * columns.offset_step, c, row, part, group, n);
    });

    const Var block("block");
    const Var block_size("block_size");
    const Var pass_size("pass_size");
    PlacedStores stores =
        bands.steps({{y, form.band_rows},
                     {c, form.block_channels},
                     {pass, form.passes(bands.shared_rows)},
                     {in_strip, form.strip_size},
                     {block, ceil_div(problem.group_channels, form.block_channels)}},
                    {{block_size, 1, form.block_channels}, {pass_size, 1, bands.pass_rows}});
    const Expr channel = block * block_size + c;
    const Expr row = reads.own_row(bands.top + y);
    stores.skip_unless_below(channel, problem.group_channels);
    const Expr sum =
        s.dot(x % form.lanes, y, channel, x / form.lanes, band, pass * pass_size, part, group, n);
    s.place = stores.place;
    s.result = stores.store(other, row, group * problem.group_channels + channel,
                            reads.finished(sum, clamp_within(row, other.height)), form.adds());
    return s;
}

} // namespace sylvite::algorithm
