// Correlation for patches of one pixel, and its adjoint, with vectors along the channels. They read
// interleaved maps as those lie, and pack nothing. The volume must be in place: as large as the
// maps, with each pixel made of the pixel of `a` at the same position. A group must have at least a
// vector of channels, and its last vector overlaps the one before.
#pragma once

#include "generators/algorithms/correlation_bands.h"

namespace sylvite::algorithm {

struct ChannelCorrelation : TileSums {
    Func total{"total"}; // This adds up the lanes of `dot`.
};

inline ChannelCorrelation channel_correlation(const Image &a, const Image &b,
                                              const PixelProblem &problem, const PixelForm &form) {
    const ForwardBand rows{problem, form};
    const Expr zero = constant(a.type(), 0);
    const Expr &channels = problem.group_channels;
    const Expr image_row = problem.row_of_b(b_row);
    const auto b_column = [&](const Expr &column) {
        return problem.b_column(column + dx * problem.column_step);
    };
    const auto product = [&](const Expr &channel) {
        const auto read = [&](const Image &map, const Expr &column, const Expr &row) -> Expr {
            return map.at(clamp_within(column, map.width), clamp_within(row, map.height),
                          known_within(group * channels + channel, map.channels),
                          known_within(n, map.batch));
        };
        return read(a, panel, problem.a_row(rows.row)) * read(b, b_column(panel), image_row);
    };
    const auto axes = [&](const Expr &column) {
        return std::vector<Expr>{y,         dx,        column, band, b_row, column_phase,
                                 row_phase, row_class, group,  n};
    };

    ChannelCorrelation s;
    const auto dot = [&](const Expr &lane) {
        std::vector<Expr> at = axes(panel);
        at.insert(at.begin(), lane);
        return s.dot(at);
    };
    dot(x) = zero;
    RDom vector(0, channels / form.lanes, "vector");
    rows.skip_padding(vector, b, panel, 1);
    dot(x) += product(vector * form.lanes + x);
    const Expr left_over = channels % form.lanes;
    RDom rest(0, min(left_over, 1), "rest");
    rows.skip_padding(rest, b, panel, 1);
    dot(x) += select(x + rest >= form.lanes - left_over, product(channels - form.lanes + x), zero);

    const RDom lane(0, form.lanes, "lane");
    s.total(axes(panel)) = zero;
    s.total(axes(panel)) += dot(lane);
    s.result = rows.store(select(is_within(b_column(x), b.width), s.total(axes(x)), zero), s.place);
    return s;
}

inline TileSums channel_correlation_grad(const Image &other, const Image &upstream,
                                         const CorrelationGradProblem &problem, const Expr &groups,
                                         const Expr &is_mirrored, const PixelForm &form) {
    const CorrelationAxis<Expr> &columns = problem.columns;
    const CorrelationAxis<Expr> &rows = problem.rows;
    const Expr &channels = problem.group_channels;
    const GradientReads reads(problem);
    const GradientBand bands{reads, other, form, groups};
    const Var vector("vector");
    const Expr first_channel = group * channels + min(vector * form.lanes, channels - form.lanes);

    TileSums s;
    bands.sum(s.dot, vector, [&](RDom &tap, const Expr &row, const Expr &below) {
        bands.skip_padding(tap, panel, 1);
        const auto read = [](const Image &map, const Expr &column, const Expr &at,
                             const Expr &channel) -> Expr {
            return map.at(known_within(column, map.width), clamp_within(at, map.height),
                          known_within(channel, map.channels), known_within(n, map.batch));
        };
        const Expr column = panel + reads.first_offset(columns) + tap.x * columns.offset_step;
        const Expr offset =
            (group * rows.offsets + reads.offset_index(rows, below)) * columns.offsets +
            listed_at(tap.x, columns.offsets, problem.for_b != is_mirrored);
        return read(upstream, select(problem.for_b, column, panel),
                    select(problem.for_b, reads.other_row(row), reads.own_row(bands.top + y)),
                    offset) *
               read(other, column, reads.other_row(row), first_channel + x);
    });

    const Var lane("lane");
    PlacedStores stores =
        bands.steps({{lane, form.lanes},
                     {y, form.band_rows},
                     {vector, ceil_div(channels, form.lanes * form.across) * form.across},
                     {in_strip, form.strip_size}});
    const Expr sum = s.dot(lane, y, vector, x, band, 0, part, group, n);
    s.place = stores.place;
    s.result = stores.store(other, reads.own_row(bands.top + y), first_channel + lane,
                            cast(sum.type(), problem.scale) * sum);
    return s;
}

} // namespace sylvite::algorithm
