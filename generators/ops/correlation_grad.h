// The adjoint of the correlation core for one of its inputs. It gathers, and is skewed likewise.
//
// A pixel's gradient is a sum over offsets of a weight times the other image's pixel. The weight
// totals dy over the patches that cover the pixel of `a`. For b the offsets run the other way.
#pragma once

#include "generators/ops/correlation.h"
#include "generators/ops/fold.h"
#include "runtime/ops/correlation/geometry.h"

namespace sylvite::algorithm {

struct CorrelationGradProblem {
    CorrelationAxis<Expr> columns, rows;
    Expr width, height; // Of the cost volume.
    Expr first_row;     // Result row y is image row first_row + part + y * rows.offset_step.
    Expr group_channels;
    Expr scale;
    Expr for_b;
};

struct CorrelationGrad {
    CorrelationForm form;
    std::vector<Func> tables;
    Func weights; // (x, y, dx, b_row, band, part, group, n).
    Func samples; // Of the other image: (x, y, c, part, group, n).
    RDom offsets; // Of one pass.
    Func dot;     // (x, y, c, b_row, band, pass, part, group, n).
    RDom passes;  // Block of column offsets, then b_row.
    Func total;   // (x, y, c, band, part, group, n).
    Func result;  // (x, y, c, part, group, n).
};

// The output position whose tap y is on pixel x. It is out of range if there is none.
inline Func patch_on_pixel(const std::string &name, const CorrelationAxis<Expr> &axis) {
    const Expr distance = x - axis.origin - y * axis.tap_step;
    Func patch(name);
    patch(x, y) = select(distance % axis.stride == 0, distance / axis.stride, -1);
    return patch;
}

// `upstream` is dy, indexed (x, y, dx, dy, group, n). `other` is b, or a when `for_b`.
inline CorrelationGrad correlation_grad(const Image &other, const Func &upstream,
                                        const CorrelationGradProblem &problem,
                                        const CorrelationForm &form) {
    const auto &[columns, rows, width, height, first_row, group_channels, scale, for_b] = problem;
    const Expr zero = constant(other.type(), 0);
    const auto first_offset = [&](const CorrelationAxis<Expr> &axis) {
        return select(for_b, -axis.first_offset - (axis.offsets - 1) * axis.offset_step,
                      axis.first_offset);
    };
    const auto offset_index = [&](const CorrelationAxis<Expr> &axis, const Expr &offset) {
        return clamp_within(select(for_b, axis.offsets - 1 - offset, offset), axis.offsets);
    };
    const auto own_row = [&](const Expr &row) { return first_row + part + row * rows.offset_step; };
    const auto other_row = [&](const Expr &row) { return own_row(row) + first_offset(rows); };

    const Func column_patch = patch_on_pixel("column_patch", columns);
    const Func row_patch = patch_on_pixel("row_patch", rows);
    const auto patches = [](const std::string &name, const Func &patch, const Expr &taps,
                            const Expr &size) {
        return sum_of(name, {x}, {0, taps}, [&](const Expr &tap) {
            return select(is_within(patch(x, tap), size), 1, 0);
        });
    };
    const Func column_patches = patches("column_patches", column_patch, columns.taps, width);
    const Func row_patches = patches("row_patches", row_patch, rows.taps, height);
    // A pixel of `a` that no patch covers has no say, even if it or its partner is not finite.
    const auto counts = [&](const Expr &in_a, const Expr &column, const Expr &row) {
        return !in_a || (column_patches(column) > 0 && row_patches(row) > 0);
    };

    CorrelationGrad s{.form = form, .tables = {column_patch, column_patches, row_patches}};
    const Expr top = band * form.band_rows;
    const Expr a_column = x + select(for_b, first_offset(columns) + dx * columns.offset_step, 0);
    const Expr a_row = select(for_b, other_row(top + b_row), own_row(top + y));
    s.weights =
        sum_of("weights", {x, y, dx, b_row, band, part, group, n}, {0, columns.taps * rows.taps},
               [&](const Expr &tap) {
                   const Expr row = row_patch(a_row, tap / columns.taps);
                   const auto read = [&](const Expr &column) -> Expr {
                       return upstream(column, clamp_within(row, height), offset_index(columns, dx),
                                       offset_index(rows, b_row - y), group, n);
                   };
                   return select(is_within(row, height),
                                 read_within(column_patch(a_column, tap % columns.taps), width,
                                             zero, form.dense == Dense::x, read),
                                 zero);
               });
    const Expr other_column = x + first_offset(columns);
    s.samples = Func("samples");
    s.samples(x, y, c, part, group, n) = select(
        counts(for_b, other_column, other_row(y)),
        read_or(zero, other, form.dense, other_column, other_row(y), group * group_channels + c),
        zero);

    const Expr blocks = ceil_div(
        columns.offsets, min(form.most_offsets, 1 + form.longest_stretch / columns.offset_step));
    const Expr block_offsets = ceil_div(columns.offsets, blocks);
    s.offsets = RDom(0, block_offsets, "offset");
    const Expr offset = pass * block_offsets + s.offsets;
    s.offsets.where(offset < columns.offsets);
    s.dot = Func("dot");
    s.dot(x, y, c, b_row, band, pass, part, group, n) = zero;
    s.dot(x, y, c, b_row, band, pass, part, group, n) +=
        s.weights(x, y, offset, b_row, band, part, group, n) *
        s.samples(x + offset * columns.offset_step, top + b_row, c, part, group, n);

    s.passes = RDom(0, blocks, 0, rows.offsets + form.band_rows - 1, "passes");
    s.passes.where(is_within(other_row(top + s.passes.y), other.height));
    s.total = Func("total");
    s.total(x, y, c, band, part, group, n) = zero;
    s.total(x, y, c, band, part, group, n) +=
        select(is_within(s.passes.y - y, rows.offsets),
               s.dot(x, y, c, s.passes.y, band, s.passes.x, part, group, n), zero);
    s.result = Func("correlation_grad");
    s.result(x, y, c, part, group, n) =
        select(counts(!for_b, x, own_row(y)),
               cast(other.type(), scale) *
                   s.total(x, y % form.band_rows, c, y / form.band_rows, part, group, n),
               zero);
    return s;
}

} // namespace sylvite::algorithm
