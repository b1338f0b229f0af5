// A correlation of single pixels is a banded matrix product. A register tile takes a band of a few
// rows, which share the rows of the other image that they meet. This says which those are, so that
// no product is taken that the volume does not have.
#pragma once

#include "generators/algorithms/correlation_scatter.h"
#include "generators/algorithms/correlation_stores.h"

namespace sylvite::algorithm {

// NOLINTBEGIN(bugprone-throwing-static-initialization): a generator cannot go on without them.
inline const Var panel("panel"); // A panel is the columns of one register tile.
inline const Var strip("strip"); // A strip is the rows of one task.
inline const Var in_strip("in_strip");
inline const Var strip_size("strip_size");
// These stand for `part`, with no division: the phases of the offsets, and the class of the rows.
inline const Var column_phase("column_phase");
inline const Var row_phase("row_phase");
inline const Var row_class("row_class");
// NOLINTEND(bugprone-throwing-static-initialization)

// This is a correlation of single pixels. Its rows count those of one class.
struct PixelProblem {
    CorrelationAxis<Expr> columns, rows;
    CorrelationParts parts;
    Expr column_step; // This many columns of the volume lie between two offsets of a phase.
    Expr groups, group_channels, scale;
    Image volume; // Only its sizes are given.

    [[nodiscard]] Expr a_row(const Expr &row) const {
        return rows.origin + (row * parts.classes + row_class) * rows.stride;
    }
    // A row of the volume meets the row of b that is dy further down.
    [[nodiscard]] Expr row_of_b(const Expr &row) const {
        return a_row(row) + rows.first_offset + row_phase * rows.offset_step;
    }
    [[nodiscard]] Expr a_column(const Expr &column) const {
        return columns.origin + column * columns.stride;
    }
    [[nodiscard]] Expr b_column(const Expr &column) const {
        return a_column(column) + columns.first_offset + column_phase * columns.offset_step;
    }
    // Each phase has at most this many offsets along x, and along y.
    [[nodiscard]] Expr width() const { return ceil_div(parts.column_offsets, parts.across); }
    [[nodiscard]] Expr depth() const { return ceil_div(parts.row_offsets, parts.down); }
    [[nodiscard]] Expr height() const { return ceil_div(volume.height, parts.classes); }
    [[nodiscard]] Expr b_rows() const { return height() + depth() - 1; }
};

// This is what the speed depends on. The values depend only on the order of their sums.
struct PixelForm {
    int lanes;
    int band_rows; // A register tile has this many rows.
    int across; // It has this many offsets. For the adjoint they are channels, or vectors of them.
    Dense dense;
    // A long sum is taken in passes, each of which adds to the result. One takes this many
    // channels, or for the adjoint rows of offsets. Left undefined, it takes all.
    Expr pass_size{};
    Expr strip_size{};     // A strip has this many rows of b, or for the adjoint bands.
    Expr block_channels{}; // The adjoint takes a strip's channels this many at a time.

    [[nodiscard]] Expr pass_size_or(const Expr &total) const {
        return pass_size.defined() ? pass_size : total;
    }
    [[nodiscard]] Expr passes(const Expr &total) const {
        return pass_size.defined() ? max(ceil_div(total, pass_size), 1) : 1;
    }
    [[nodiscard]] Expr adds() const { return pass_size.defined() ? pass > 0 : Expr(); }
};

// Each row of b meets the rows of a that reach it, a band at a time.
struct ForwardBand {
    const PixelProblem &problem;
    const PixelForm &form;
    // These count offsets along y: the band's first, the last that `b_row` has, and that of row y.
    // A short band repeats its last row.
    Expr first = max(b_row + 1 - problem.height(), 0) + band * form.band_rows;
    Expr last = min(b_row, problem.depth() - 1);
    Expr below = clamp_within(min(first + y, last), problem.depth());
    Expr row = clamp_within(b_row - below, problem.height());

    // Leaves out the sums of a tile that meets only the padding around b. Its leftmost pixel is
    // `column`, and it has `width` of them.
    void skip_padding(RDom &sum, const Image &b, const Expr &column, int width) const {
        const Expr left = column + dx / form.across * form.across * problem.column_step;
        const Expr right = left + width - 1 + (form.across - 1) * problem.column_step;
        skip_unless_within(sum, problem.row_of_b(b_row), b.height);
        skip_unless_below(sum, -1, problem.b_column(right));
        skip_unless_below(sum, problem.b_column(left), b.width);
    }

    // Returns the volume, given its sum at each step, and leaves the steps in `place`.
    [[nodiscard]] Func store(const Expr &sum, RDom &place) const {
        const CorrelationParts &parts = problem.parts;
        const Image &volume = problem.volume;
        PlacedStores stores({{y, form.band_rows},
                             {dx, problem.width()},
                             {band, ceil_div(problem.depth(), form.band_rows)},
                             {in_strip, form.strip_size},
                             {pass, form.passes(problem.group_channels)},
                             {strip, ceil_div(problem.b_rows(), form.strip_size)},
                             {column_phase, parts.across},
                             {row_phase, parts.down},
                             {row_class, min(parts.classes, volume.height)},
                             {group, problem.groups},
                             {n, volume.batch},
                             {strip_size, 1, form.strip_size}});
        stores.let(b_row, strip * strip_size + in_strip);
        const Expr own_row = row * parts.classes + row_class;
        const Expr right = dx * parts.across + column_phase;
        const Expr down = below * parts.down + row_phase;
        stores.skip_unless_below(first, last + 1);
        if (form.pass_size.defined()) {
            stores.skip_unless_below(first + y, last + 1);
        }
        if (literal(parts.classes) != 1) {
            stores.skip_unless_below(own_row, volume.height);
        }
        if (literal(parts.across) != 1) {
            stores.skip_unless_below(right, parts.column_offsets);
        }
        if (literal(parts.down) != 1) {
            stores.skip_unless_below(down, parts.row_offsets);
        }
        place = stores.place;
        return stores.store(volume, own_row,
                            (group * parts.row_offsets + down) * parts.column_offsets +
                                listed_at(right, parts.column_offsets, parts.is_mirrored),
                            cast(sum.type(), problem.scale) * sum, form.adds());
    }
};

// A band of a gradient goes down the rows of the other image that any of its own rows meets.
struct GradientBand {
    const GradientReads &reads;
    const Image &other;
    const PixelForm &form;
    Expr groups;
    Expr top = band * form.band_rows;
    int ramp = form.band_rows - 1;
    Expr depth = reads.problem.rows.offsets;
    Expr shared_rows = max(depth - ramp, 0); // Every row of the band meets these.
    Expr pass_rows = form.pass_size_or(shared_rows);

    // Defines the tile `dot` as a sum of product(tap, row, below), where `tap` counts the offsets
    // along x, `row` is the other image's, and `below` counts the offsets along y for row y. The
    // product may leave out taps. Here `pass` counts the shared rows that earlier passes took.
    template <typename Product>
    void sum(Func dot, const Var &across, const Product &product) const {
        const std::vector<Var> at{x, y, across, panel, band, pass, part, group, n};
        const auto add_rows = [&](const Expr &first, const Expr &count, const Expr &end,
                                  const Expr &meets) {
            RDom tap(0, reads.problem.columns.offsets, 0, count, "tap");
            const Expr row = top + first + tap.y;
            skip_unless_below(tap, first + tap.y, end);
            skip_unless_within(tap, reads.other_row(row), other.height);
            const Expr term = product(tap, row, first + tap.y - y);
            dot(at) = select(meets, dot(at) + term, dot(at));
        };
        dot(at) = constant(other.type(), 0);
        // The first pass starts with the rows that only the top of the band meets, and the last
        // ends with those that only its bottom does.
        for (int i = 0; i < ramp; ++i) {
            add_rows(i, 1, select(pass == 0, depth, 0), y <= i);
        }
        add_rows(ramp + pass, pass_rows, depth, ir::const_true());
        for (int i = 0; i < ramp; ++i) {
            add_rows(depth + i, 1, select(pass + pass_rows >= shared_rows, depth + ramp, 0),
                     y > i && y <= max(depth, 1) + i);
        }
    }

    // Leaves out the taps at which `width` columns from `left` on all miss the other image.
    void skip_padding(RDom &tap, const Expr &left, int width) const {
        const CorrelationAxis<Expr> &columns = reads.problem.columns;
        const Expr first = left + reads.first_offset(columns);
        const Expr leftmost = ceil_div(1 - width - first, columns.offset_step);
        const Expr rightmost = (other.width - 1 - first) / columns.offset_step;
        skip_unless_within(tap, tap.x - leftmost, rightmost - leftmost + 1);
    }

    // Returns the steps that store the gradient, given the `axes` within a task and the `named`
    // ones of one step.
    [[nodiscard]] PlacedStores steps(std::vector<PlacedStores::Axis> axes,
                                     const std::vector<PlacedStores::Axis> &named = {}) const {
        const Expr &step = reads.problem.rows.offset_step;
        axes.insert(axes.end(),
                    {{strip, ceil_div(other.height, step * form.band_rows * form.strip_size)},
                     {part, min(step, other.height)},
                     {group, groups},
                     {n, other.batch},
                     {strip_size, 1, form.strip_size}});
        axes.insert(axes.end(), named.begin(), named.end());
        PlacedStores stores(axes);
        stores.let(band, strip * strip_size + in_strip);
        stores.skip_unless_below(reads.own_row(top), other.height);
        stores.skip_unless_below(reads.own_row(top + y), other.height);
        return stores;
    }
};

// These are the stages of a kernel that sums in registers. x in `dot` is the lane, y the row within
// a band, and its third axis counts the rest of the tile.
struct TileSums {
    Func dot{"dot"};
    RDom place{}; // These are the steps of the update of `result`.
    Func result{};
};

} // namespace sylvite::algorithm
