// The tiles of quad_correlation.h, for interleaved feature maps. Their channels, which must be a
// multiple of four and one group, are dealt four at a time into slices. A tile is summed for each
// slice apart, so that the slices together read whole runs of a pixel, and then across slices.
#pragma once

#include "generators/algorithms/quad_correlation.h"

namespace sylvite::algorithm {

// NOLINTBEGIN(bugprone-throwing-static-initialization): a generator cannot go on without them.
inline const Var slice("slice");
inline const Var in_tile("in_tile"); // This counts a tile's offsets, then columns, then rows.
// NOLINTEND(bugprone-throwing-static-initialization)

struct SlicedTile {
    int rows, across, slices;

    [[nodiscard]] int row_length() const { return kQuad * across; }
};

// Here tasks are numbered on through the cells. The last axes of each stage are (slice, task, n).
struct SlicedCorrelation {
    Func a_samples; // The first axes are (c, in_quad, y, c_quad).
    Func b_samples; // They are (c, x, c_quad), where x counts from the tile's first column of b.
    RDom channels;  // These are c and c_quad.
    Func dot;       // The first axes are (in_quad, dx, y).
    Func partial;   // This is `dot` with the one axis in_tile.
    TileStores stores;
};

// `volume` gives the result's size.
inline SlicedCorrelation sliced_correlation(const Image &a, const Image &b,
                                            const QuadProblem &problem, const Image &volume,
                                            const SlicedTile &tile) {
    const Offsets &columns = problem.columns;
    const Offsets &rows = problem.rows;
    const int step = problem.column_step();
    const Cells cells{ceil_div(volume.width, kQuad), volume.height, rows.step, tile.rows};
    const Expr tiles_across = ceil_div(columns.count, tile.across);
    const Expr rows_of_b = rows.count + tile.rows - 1;
    const auto in_own_cell = [&](const Expr &value) {
        return ir::substitute(cell.name(), task / tiles_across / rows_of_b, value);
    };
    const auto row = [&](const Expr &index) { return in_own_cell(cells.row(index)); };
    const Expr own_row = task / tiles_across % rows_of_b;
    const Expr first_offset = task % tiles_across * tile.across;
    const Expr left = in_own_cell(cells.quad()) * kQuad;
    const Expr left_in_b = left + columns.first + first_offset * step;
    const Expr row_of_b = row(own_row) + rows.first;
    const Expr quads = a.channels / kQuad;
    const auto read = [&](const Image &image, const Expr &column, const Expr &line) -> Expr {
        const Expr quad = clamp_within(c_quad * tile.slices + slice, quads);
        return image.at(clamp_within(column, image.width), clamp_within(line, image.height),
                        quad * kQuad + c, n);
    };

    SlicedCorrelation s{Func("a_samples"),
                        Func("b_samples"),
                        RDom(0, kQuad, 0, ceil_div(quads, tile.slices), "channel"),
                        Func("dot"),
                        Func("partial"),
                        {RDom({{0, tile.row_length()},
                               {0, tile.rows},
                               {0, 1},
                               {0, cells.count() * tiles_across * rows_of_b},
                               {0, 1}},
                              "place")}};
    s.a_samples(c, in_quad, y, c_quad, slice, task, n) = read(a, left + in_quad, row(y));
    s.b_samples(c, x, c_quad, slice, task, n) = read(b, left_in_b + x, row_of_b);

    const Expr zero = constant(a.type(), 0);
    s.channels.where(hide_from_bounds_inference(s.channels.y * tile.slices + slice) < quads);
    s.channels.where(is_within(hide_from_bounds_inference(row_of_b), b.height));
    s.dot(in_quad, dx, y, slice, task, n) = zero;
    s.dot(in_quad, dx, y, slice, task, n) +=
        s.a_samples(s.channels.x, in_quad, y, s.channels.y, slice, task, n) *
        s.b_samples(s.channels.x, in_quad + dx * step, s.channels.y, slice, task, n);
    s.partial(in_tile, slice, task, n) = s.dot(in_tile / tile.across % kQuad, in_tile % tile.across,
                                               in_tile / tile.row_length(), slice, task, n);

    Expr total = zero;
    for (int i = 0; i < tile.slices; ++i) {
        total += s.partial(y * tile.row_length() + in_tile, i, task, n);
    }
    const Expr column = left + in_tile / tile.across;
    const Expr right = first_offset + in_tile % tile.across;
    const Expr below = own_row - y;
    s.stores.store({in_tile, y},
                   {unsafe_promise_clamped(column, 0, volume.width - 1),
                    unsafe_promise_clamped(row(y), 0, volume.height - 1),
                    problem.channel(right, below, volume)},
                   select(is_within(column + columns.first + right * step, b.width),
                          problem.scale * total, zero),
                   {{column, volume.width},
                    {row(y), volume.height},
                    {below, rows.count},
                    {right, columns.count}});
    return s;
}

} // namespace sylvite::algorithm
