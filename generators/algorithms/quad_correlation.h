// Correlation of single pixels with no stride, and its adjoint, in tiles that are small enough for
// one thread's registers:
//
//   volume(x, y, offset) = scale * sum over c of a(x, y, c) * b(x + dx, y + dy, c)
//
// This is the banded matrix product of correlation.h, cut into quads, which are four neighbouring
// columns that start at a multiple of four. The width must be such a multiple, so a quad lies
// wholly inside or outside the image, and no padded copy is needed. Loads are clamped. A sum of
// clamped pixels is replaced when it is stored, and the adjoint leaves their products out.
#pragma once

#include "generators/algorithms/correlation_scatter.h"

namespace sylvite::algorithm {

constexpr int kQuad = 4;

// NOLINTBEGIN(bugprone-throwing-static-initialization): a generator cannot go on without them.
inline const Var in_quad("in_quad");
inline const Var cell("cell");     // This counts the quads of a band of rows, band after band.
inline const Var task("task");     // This counts the tiles between which a cell's work is split.
inline const Var b_quad("b_quad"); // This counts quads of the image that moves.
inline const Var c_quad("c_quad"); // This counts a tile's channels in fours.
// NOLINTEND(bugprone-throwing-static-initialization)

// Offset d is first + d * step pixels, and `first` is a multiple of `step`.
struct Offsets {
    Expr first, step, count;

    [[nodiscard]] Expr last() const { return first + (count - 1) * step; }
    [[nodiscard]] Offsets negated() const { return {-last(), step, count}; }
};

struct QuadProblem {
    Offsets columns, rows; // The step between columns must be a literal 1 or 2.
    Expr is_mirrored;
    Expr groups, group_channels;
    Expr scale;

    [[nodiscard]] int column_step() const {
        return static_cast<int>(literal(columns.step).value_or(1));
    }
    // Returns the volume's channel for a pair of offsets, which must be in range.
    [[nodiscard]] Expr channel(const Expr &right, const Expr &below, const Image &volume) const {
        return unsafe_promise_clamped((group * rows.count + below) * columns.count +
                                          listed_at(right, columns.count, is_mirrored),
                                      0, volume.channels - 1);
    }
};

// Says where a cell lies. Its rows are a step of the offsets apart, so that they read the same
// rows of the image that moves.
struct Cells {
    Expr quads, height, step;
    int rows;

    [[nodiscard]] Expr count() const {
        return quads * ceil_div(ceil_div(height, step), rows) * min(step, height);
    }
    [[nodiscard]] Expr quad() const { return clamp_within(cell % quads, quads); }
    [[nodiscard]] Expr row(const Expr &index) const {
        const Expr number = cell / quads;
        const Expr classes = min(step, height);
        return (number / classes * rows + index) * step + number % classes;
    }
};

// These store every tile's sums. No two steps of `place` meet one element.
struct TileStores {
    // The axes of a tile come first, and then cell, task and group.
    RDom place;
    Func result = Func("scattered");

    // Stores `value` at a column, row and channel, if each position in `holds` is within its size.
    // All of them are in terms of `axes`, which stand for the first axes of `place`.
    void store(std::vector<Var> axes, const std::array<Expr, 3> &position, const Expr &value,
               const std::vector<std::pair<Expr, Expr>> &holds) {
        axes.insert(axes.end(), {cell, task, group});
        std::map<std::string, Expr> steps;
        for (int i = 0; i < std::ssize(axes); ++i) {
            steps[axes[i].name()] = place[i];
        }
        const auto placed = [&](const Expr &given) { return ir::substitute(steps, given); };
        for (const auto &[along, size] : holds) {
            place.where(is_within(hide_from_bounds_inference(placed(along)), size));
        }
        result(x, y, c, n) = Halide::undef(value.type());
        result(placed(position[0]), placed(position[1]), placed(position[2]), n) = placed(value);
    }
};

// A tile is a cell of `rows` rows, by `across` column offsets, against one row of b. Its first
// offset lies `skip` columns into a quad. Unless one tile holds all column offsets, `across` of
// them must span whole quads.
struct QuadTile {
    int rows, across, skip;
};

// The last axes of each stage are (cell, task, group, n).
struct QuadCorrelation {
    Func a_samples; // The first axes are (in_quad, y, c), where y is the row within the cell.
    Func b_samples; // They are (in_quad, b_quad, c).
    RDom channels;
    Func dot; // They are (in_quad, dx, y).
    TileStores stores;
};

// `volume` gives the result's size.
inline QuadCorrelation quad_correlation(const Image &a, const Image &b, const QuadProblem &problem,
                                        const Image &volume, const QuadTile &tile) {
    const Offsets &columns = problem.columns;
    const Offsets &rows = problem.rows;
    const int step = problem.column_step();
    const Cells cells{volume.width / kQuad, volume.height, rows.step, tile.rows};
    // The first tile starts up to three columns early, at offsets that are never stored.
    const Expr early = (columns.first - tile.skip) % kQuad / step;
    const Expr tiles_across = ir::simplify(ceil_div(columns.count + early, tile.across));
    const Expr rows_of_b = rows.count + tile.rows - 1;
    const Expr own_tile = task % tiles_across;
    const Expr own_row = task / tiles_across;
    const Expr first_quad = cells.quad() + (columns.first - tile.skip) / kQuad +
                            own_tile * (tile.across * step / kQuad);
    const Expr row_of_b = cells.row(own_row) + rows.first;
    const auto read = [&](const Image &image, const Expr &quad, const Expr &row) -> Expr {
        return image.at(
            clamp_within(quad, image.width / kQuad) * kQuad + in_quad,
            clamp_within(row, image.height),
            unsafe_promise_clamped(group * problem.group_channels + c, 0, image.channels - 1), n);
    };

    QuadCorrelation s{Func("a_samples"),
                      Func("b_samples"),
                      RDom(0, problem.group_channels, "channel"),
                      Func("dot"),
                      {RDom({{0, kQuad},
                             {0, tile.across},
                             {0, tile.rows},
                             {0, cells.count()},
                             {0, tiles_across * rows_of_b},
                             {0, problem.groups}},
                            "place")}};
    s.a_samples(in_quad, y, c, cell, task, group, n) = read(a, cells.quad(), cells.row(y));
    s.b_samples(in_quad, b_quad, c, cell, task, group, n) = read(b, first_quad + b_quad, row_of_b);

    const Expr zero = constant(a.type(), 0);
    const Expr column = in_quad + tile.skip + dx * step;
    const auto dot = [&] { return s.dot(in_quad, dx, y, cell, task, group, n); };
    s.channels.where(is_within(hide_from_bounds_inference(row_of_b), b.height));
    dot() = zero;
    dot() += s.a_samples(in_quad, y, s.channels, cell, task, group, n) *
             s.b_samples(column % kQuad, column / kQuad, s.channels, cell, task, group, n);

    const Expr right = own_tile * tile.across + dx - early;
    const Expr below = own_row - y;
    const Expr row = cells.row(y);
    s.stores.store(
        {in_quad, dx, y},
        {cells.quad() * kQuad + in_quad, unsafe_promise_clamped(row, 0, volume.height - 1),
         problem.channel(right, below, volume)},
        select(is_within(first_quad * kQuad + column, b.width), problem.scale * dot(), zero),
        {{row, volume.height}, {below, rows.count}, {right, columns.count}});
    return s;
}

// A tile of the adjoint is a cell of `rows` rows, by `channel_quads` times four channels. With
// `has_whole_quads`, a group's channels must be a multiple of four.
struct QuadGradTile {
    int rows, channel_quads;
    bool has_whole_quads;
};

// The last axes of each stage are (cell, task, group, n).
struct QuadCorrelationGrad {
    Func weights; // The first axes are (in_quad, dx, y, b_quad, b_row), where dx is a diagonal.
    Func samples; // They are (in_quad, c, c_quad, b_quad, b_row).
    RDom taps;    // These are dx, b_quad and b_row.
    Func dot;     // The first axes are (in_quad, c, c_quad, y).
    TileStores stores;
};

// Returns the gradient for a, where `other` is b, or with `for_b` the reverse.
//
// A quad's gradient gathers from each quad of `other` in reach, through a 4 x 4 matrix of weights.
// Each diagonal of that matrix is one column offset, and so comes from one quad of `upstream`.
inline QuadCorrelationGrad quad_correlation_grad(const Image &other, const Image &upstream,
                                                 const QuadProblem &problem, bool for_b,
                                                 const QuadGradTile &tile) {
    const Offsets columns = for_b ? problem.columns.negated() : problem.columns;
    const Offsets rows = for_b ? problem.rows.negated() : problem.rows;
    const int step = problem.column_step();
    const int diagonals = (kQuad - 1) / step; // There are this many on each side of the main one.
    const Cells cells{other.width / kQuad, other.height, rows.step, tile.rows};
    const Expr first_quad = columns.first / kQuad;
    const Expr tasks = ceil_div(problem.group_channels, kQuad * tile.channel_quads);
    QuadCorrelationGrad s{Func("weights"),
                          Func("samples"),
                          RDom(-diagonals, 2 * diagonals + 1, first_quad,
                               (columns.last() + kQuad - 1) / kQuad - first_quad + 1, 0,
                               rows.count + tile.rows - 1, "taps"),
                          Func("dot"),
                          {RDom({{0, kQuad},
                                 {0, kQuad},
                                 {0, tile.channel_quads},
                                 {0, tile.rows},
                                 {0, cells.count()},
                                 {0, tasks},
                                 {0, problem.groups}},
                                "place")}};
    const auto right = [&](const Expr &quad, const Expr &diagonal) {
        return quad * (kQuad / step) + diagonal - columns.first / step;
    };
    const auto listed = [&](const Expr &offset, const Offsets &offsets) {
        return clamp_within(for_b ? offsets.count - 1 - offset : offset, offsets.count);
    };
    const auto read = [&](const Image &image, bool is_moved, const Expr &channel) -> Expr {
        const Expr quad = cells.quad() + (is_moved ? Expr(b_quad) : 0);
        const Expr row = is_moved ? cells.row(b_row) + rows.first : cells.row(y);
        return image.at(clamp_within(quad, image.width / kQuad) * kQuad + in_quad,
                        clamp_within(row, image.height), channel, n);
    };
    s.weights(in_quad, dx, y, b_quad, b_row, cell, task, group, n) = read(
        upstream, for_b,
        problem.channel(listed(right(b_quad, dx), columns), listed(b_row - y, rows), upstream));

    // Neighbouring tiles have neighbouring channels, which interleaved tensors keep together.
    const Expr own_quad = c_quad * tasks + task;
    const auto [counted, size] = tile.has_whole_quads
                                     ? std::pair(own_quad, other.channels / kQuad)
                                     : std::pair(own_quad * kQuad + c, problem.group_channels);
    const Expr channel =
        tile.has_whole_quads
            ? clamp_within(counted, size) * kQuad + c
            : unsafe_promise_clamped(group * size + min(counted, size - 1), 0, other.channels - 1);
    s.samples(in_quad, c, c_quad, b_quad, b_row, cell, task, group, n) = read(other, true, channel);

    const Expr partner = in_quad + s.taps.x * step;
    for (const auto &[position, end] : {std::pair<Expr, Expr>{partner, kQuad},
                                        {right(s.taps.y, s.taps.x), columns.count},
                                        {s.taps.z - y, rows.count},
                                        {cells.quad() + s.taps.y, cells.quads},
                                        {cells.row(s.taps.z) + rows.first, other.height}}) {
        // Unsigned, the test is one comparison.
        s.taps.where(cast<uint32_t>(position) < cast<uint32_t>(end));
    }
    const Expr in_other = clamp_within(partner, kQuad);
    const auto dot = [&] { return s.dot(in_quad, c, c_quad, y, cell, task, group, n); };
    dot() = constant(other.type(), 0);
    dot() += s.weights(for_b ? in_other : in_quad, s.taps.x, y, s.taps.y, s.taps.z, cell, task,
                       group, n) *
             s.samples(in_other, c, c_quad, s.taps.y, s.taps.z, cell, task, group, n);

    const Expr row = cells.row(y);
    s.stores.store(
        {in_quad, c, c_quad, y},
        {cells.quad() * kQuad + in_quad, unsafe_promise_clamped(row, 0, other.height - 1), channel},
        problem.scale * dot(), {{row, other.height}, {counted, size}});
    return s;
}

} // namespace sylvite::algorithm
