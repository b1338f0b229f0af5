// This is resize.h's banded matrix product for flat rows of integers, with no gathers and no
// transposes. The band is cut into blocks of one vector of outputs, and each block is a small dense
// matrix times the run of the source that it reads. That matrix is mostly zeros, which would spread
// a float's NaN.
#pragma once

#include "generators/algorithms/resize.h"

namespace sylvite::algorithm {

struct BlockResampling {
    Var lane{"lane"}, block{"block"}, offset{"offset"};
    Func start{"run_start"};
    Func matrix{"block_matrix"}; // Its update adds each tap's weight.
    Func down;
    Func across{"resize_across"}; // Its update sums over the run.
    Func result;
    Expr length; // This is the length of a run, in elements.
};

inline BlockResampling resample_in_blocks(const Image &image, const Band &columns, const Band &rows,
                                          const Expr &pixel, int lanes) {
    BlockResampling s;
    const Expr origin = tap_position(columns, s.block * lanes, 0, pixel);
    s.start(s.block) = origin;
    const Expr pixels = ceil_div(lanes - 1, pixel);
    s.length = max((ceil_div(pixels * columns.from, columns.to) + columns.taps) * pixel, 1);

    const BandTables tables = tables_of("resize_across", columns, Halide::Float(32), pixel);
    const RDom entry(0, lanes, 0, columns.taps, "entry");
    const Expr element = s.block * lanes + entry.x;
    const Expr offset = clamp_within(tables.index(element, entry.y) - s.start(s.block), s.length);
    s.matrix(s.lane, s.offset, s.block) = 0.0F;
    s.matrix(entry.x, offset, s.block) += tables.weight(element, entry.y);

    s.down = sum_of("resize_down", {x, y, c, n}, {0, rows.taps},
                    band_terms("resize_down", real_image(image).at, image.type(), rows, y, 1));
    const RDom run(0, s.length, "run");
    // The promise tells Halide which columns a tile needs.
    const Expr column = unsafe_promise_clamped(s.start(s.block), origin, origin) + run;
    s.across(s.lane, s.block, y, c, n) = 0.0F;
    s.across(s.lane, s.block, y, c, n) += s.matrix(s.lane, run, s.block) * s.down(column, y, c, n);
    s.result = define("resized", s.across(x % lanes, x / lanes, y, c, n));
    return s;
}

} // namespace sylvite::algorithm
