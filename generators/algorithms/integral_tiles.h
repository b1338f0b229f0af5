// This computes integral.h's sums in square tiles, each of which needs only totals of the others.
// It is a two-level scan along each axis.
//
// Column totals give every tile its running sums down the image. The row totals of those give it
// its running sums across. So the input is read three times, and the result is written once.
#pragma once

#include "generators/algorithms/integral.h"

namespace sylvite::algorithm {

struct TiledIntegral {
    static constexpr int kSide = 32;

    // A carry sums the totals of all earlier tiles along one axis.
    struct Carry {
        Func totals, sums;
        RDom within; // `totals` sums over this.
        RDom steps;  // `sums` runs over these: a few tiles together, and then runs of those.
    };

    // A tile's sums are indexed (x, y, tile_x, tile_y, c, n). The first update runs down the tile.
    struct Tile {
        Func sums;
        RDom down, across;
    };

    Var tile_x{"tile_x"}, tile_y{"tile_y"};
    Carry above; // Here y counts tiles.
    Tile columns;
    Carry left; // Here x counts tiles.
    Tile whole; // Its further updates add `left`, and run across.
    Func result;
};

// The pixel size must be 1.
inline TiledIntegral tiled_sums(const IntegralProblem &problem) {
    constexpr int kSide = TiledIntegral::kSide;
    const IntegralShape &shape = problem.shape;
    const Expr zero = constant(problem.type, 0);
    TiledIntegral s;
    const auto in_order = [&](const Expr &step, const Expr &count) {
        return shape.direction == Direction::forward ? step : count - 1 - step;
    };
    const auto summand = [&](const Expr &column, const Expr &row) {
        return cast(problem.type, problem.summands.at(column, row, c, n));
    };
    const auto carry = [&](const std::string &name, const Var &axis, const Expr &size,
                           const auto &term) {
        constexpr int kTogether = 8;
        const Expr tiles = ceil_div(size, kSide);
        TiledIntegral::Carry made{
            define(name + "_totals", zero), define(name, zero), RDom(0, kSide, name + "_within"),
            RDom(0, kTogether, 0, ceil_div(tiles, kTogether), name + "_step")};
        made.totals(x, y, c, n) += term(made.within);
        const auto at = [&](const Func &func, const Expr &tile) {
            return axis.same_as(x) ? func(tile, y, c, n) : func(x, tile, c, n);
        };
        const Expr step = made.steps.y * kTogether + made.steps.x;
        at(made.sums, in_order(step + 1, tiles)) =
            at(made.sums, in_order(step, tiles)) +
            at(made.totals, clamp_within(in_order(step, tiles), tiles));
        return made;
    };
    const auto in_tile = [&](const Func &func, const Expr &column, const Expr &row) {
        return func(column, row, s.tile_x, s.tile_y, c, n);
    };
    const Expr first = in_order(0, kSide);
    const auto summed_down = [&](const std::string &name) {
        TiledIntegral::Tile tile{Func(name), RDom(1, kSide - 1, name + "_down")};
        const Expr column = s.tile_x * kSide + x;
        tile.sums(x, y, s.tile_x, s.tile_y, c, n) =
            summand(column, s.tile_y * kSide + y) +
            select(y == first, s.above.sums(column, s.tile_y, c, n), zero);
        in_tile(tile.sums, x, in_order(tile.down, kSide)) +=
            in_tile(tile.sums, x, in_order(tile.down - 1, kSide));
        return tile;
    };

    s.above = carry("above", y, shape.height,
                    [&](const Expr &row) { return summand(x, y * kSide + row); });
    s.columns = summed_down("column_sums");
    s.left = carry("left", x, shape.width, [&](const Expr &column) -> Expr {
        return s.columns.sums(column, y % kSide, x, y / kSide, c, n);
    });
    s.whole = summed_down("tile_sums");
    const Func &sums = s.whole.sums;
    in_tile(sums, first, y) += s.left.sums(s.tile_x, s.tile_y * kSide + y, c, n);
    s.whole.across = RDom(1, kSide - 1, "across");
    in_tile(sums, in_order(s.whole.across, kSide), y) +=
        in_tile(sums, in_order(s.whole.across - 1, kSide), y);
    s.result = define("integral", sums(x % kSide, y % kSide, x / kSide, y / kSide, c, n));
    return s;
}

} // namespace sylvite::algorithm
