// The adjoint of the correlation core for one of its inputs. It gathers, and is skewed likewise.
//
// A pixel's gradient is a sum over offsets of a weight times the other image's pixel. The weight
// totals dy over the patches that cover the pixel of `a`. For b the offsets run the other way.
#pragma once

#include "generators/algorithms/correlation.h"
#include "generators/algorithms/fold.h"
#include "runtime/catalogue/correlation.h"

namespace sylvite::algorithm {

struct CorrelationGradProblem {
    CorrelationAxis<Expr> columns, rows;
    Expr width, height; // Of the cost volume.
    Expr group_channels;
    Expr scale;
    Expr for_b;
    // Then dy has already been totalled over the patches on each pixel of `a`. It runs from the
    // first patch's corner to the last one's.
    bool is_spread = false;
    bool covers_all = false; // Every pixel of `a` is known to lie in a patch.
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

// Where a pixel's gradient reads.
struct GradientReads {
    CorrelationGradProblem problem;
    Func column_patch, row_patch;
    Func column_patches, row_patches; // How many cover a pixel.

    explicit GradientReads(const CorrelationGradProblem &given)
        : problem(given), column_patch(patch_on_pixel("column_patch", given.columns)),
          row_patch(patch_on_pixel("row_patch", given.rows)),
          column_patches(count("column_patches", column_patch, given.columns.taps, given.width)),
          row_patches(count("row_patches", row_patch, given.rows.taps, given.height)) {}

    [[nodiscard]] Expr first_offset(const CorrelationAxis<Expr> &axis) const {
        return select(problem.for_b, -axis.first_offset - (axis.offsets - 1) * axis.offset_step,
                      axis.first_offset);
    }
    [[nodiscard]] Expr offset_index(const CorrelationAxis<Expr> &axis, const Expr &offset) const {
        return clamp_within(select(problem.for_b, axis.offsets - 1 - offset, offset), axis.offsets);
    }
    // The image row of a row of the result, whose parts take turns.
    [[nodiscard]] Expr own_row(const Expr &row) const {
        return part + row * problem.rows.offset_step;
    }
    [[nodiscard]] Expr other_row(const Expr &row) const {
        return own_row(row) + first_offset(problem.rows);
    }
    // The column of `a` in the product of pixel x and offset dx.
    [[nodiscard]] Expr a_column() const {
        const CorrelationAxis<Expr> &axis = problem.columns;
        return x + select(problem.for_b, first_offset(axis) + dx * axis.offset_step, 0);
    }

    // The other image at the first offset from x, in one of its rows.
    [[nodiscard]] Expr sample(const Image &other, Dense dense, const Expr &row) const {
        const Expr zero = constant(other.type(), 0);
        const Expr column = x + first_offset(problem.columns);
        return select(counts(problem.for_b, column, row),
                      read_or(zero, other, dense, column, row, group * problem.group_channels + c),
                      zero);
    }
    // The weight of column x at the offsets dx and `below`, from a dy that has been spread.
    [[nodiscard]] Expr spread_weight(const Func &upstream, Dense dense, const Expr &a_row,
                                     const Expr &below) const {
        const Expr zero = constant(upstream.type(), 0);
        const Expr row = a_row - problem.rows.origin;
        const Expr bottom = problem.rows.covered(problem.height);
        const auto read = [&](const Expr &column) -> Expr {
            return upstream(column, clamp_within(row, bottom), offset_index(problem.columns, dx),
                            offset_index(problem.rows, below), group, n);
        };
        return select(is_within(row, bottom),
                      read_within(a_column() - problem.columns.origin,
                                  problem.columns.covered(problem.width), zero, dense == Dense::x,
                                  read),
                      zero);
    }
    // The gradient of column x in a row of the image, from the sum of its products.
    [[nodiscard]] Expr finished(const Expr &sum, const Expr &row) const {
        return select(counts(!problem.for_b, x, row), cast(sum.type(), problem.scale) * sum,
                      constant(sum.type(), 0));
    }
    // A pixel of `a` that no patch covers has no say, even if it or its partner is not finite.
    [[nodiscard]] Expr counts(const Expr &in_a, const Expr &column, const Expr &row) const {
        if (problem.covers_all) {
            return ir::const_true();
        }
        return !in_a || (column_patches(column) > 0 && row_patches(row) > 0);
    }

private:
    static Func count(const std::string &name, const Func &patch, const Expr &taps,
                      const Expr &size) {
        return sum_of(name, {x}, {0, taps}, [&](const Expr &tap) {
            return select(is_within(patch(x, tap), size), 1, 0);
        });
    }
};

// `upstream` is dy, indexed (x, y, dx, dy, group, n). `other` is b, or a when `for_b`.
inline CorrelationGrad correlation_grad(const Image &other, const Func &upstream,
                                        const CorrelationGradProblem &problem,
                                        const CorrelationForm &form) {
    const auto &[columns, rows, width, height, group_channels, scale, for_b, is_spread,
                 covers_all] = problem;
    const Expr zero = constant(other.type(), 0);
    const GradientReads reads(problem);
    CorrelationGrad s{.form = form,
                      .tables = {reads.column_patch, reads.column_patches, reads.row_patches}};
    const Expr top = band * form.band_rows;
    const Expr a_row = select(for_b, reads.other_row(top + b_row), reads.own_row(top + y));
    s.weights = sum_of(
        "weights", {x, y, dx, b_row, band, part, group, n},
        {0, is_spread ? 1 : columns.taps * rows.taps}, [&](const Expr &tap) {
            if (is_spread) {
                return reads.spread_weight(upstream, form.dense, a_row, b_row - y);
            }
            const Expr row = reads.row_patch(a_row, tap / columns.taps);
            const auto read = [&](const Expr &column) -> Expr {
                return upstream(column, clamp_within(row, height), reads.offset_index(columns, dx),
                                reads.offset_index(rows, b_row - y), group, n);
            };
            return select(is_within(row, height),
                          read_within(reads.column_patch(reads.a_column(), tap % columns.taps),
                                      width, zero, form.dense == Dense::x, read),
                          zero);
        });
    s.samples = Func("samples");
    s.samples(x, y, c, part, group, n) = reads.sample(other, form.dense, reads.other_row(y));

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
    s.passes.where(is_within(reads.other_row(top + s.passes.y), other.height));
    s.total = Func("total");
    s.total(x, y, c, band, part, group, n) = zero;
    s.total(x, y, c, band, part, group, n) +=
        select(is_within(s.passes.y - y, rows.offsets),
               s.dot(x, y, c, s.passes.y, band, s.passes.x, part, group, n), zero);
    s.result = Func("correlation_grad");
    s.result(x, y, c, part, group, n) = reads.finished(
        s.total(x, y % form.band_rows, c, y / form.band_rows, part, group, n), reads.own_row(y));
    return s;
}

} // namespace sylvite::algorithm
