// This is the box sum of an image with a border, by the scans of scanned_window.h. Its time hardly
// grows with the window, and stops growing at about three times the image's size.
#pragma once

#include "generators/algorithms/continuation.h"
#include "generators/algorithms/row_scan.h"
#include "generators/algorithms/scanned_window.h"
#include "runtime/catalogue/box.h"

namespace sylvite::algorithm {

// A long window is a shorter one, `near`, and a surplus that is the same all along the line: whole
// periods of a border that repeats, or copies of the two edge pixels. The surplus is `weight` times
// the sum of `count` samples that lie `step` apart, from the line's first.
struct SplitWindow {
    Taps near;
    Expr weight, count, step;
};

// With a border that replicates, `window` must be centred. `near` is never cut below the axis's
// size, so it is at least as tall as a block of rows.
inline SplitWindow split_window(const Taps &window, const BorderedAxis &axis) {
    const Expr is_periodic = axis.is_periodic();
    const Expr period = axis.period();
    const Expr periods = max((window.count - axis.size) / period, 0);
    const Taps clipped = axis.clipped(window);
    const Expr weight = select(is_periodic, periods, is_border(axis.border, Border::replicate),
                               clipped.first - window.first, 0);
    const Expr first = select(is_periodic, window.first + periods / 2 * period, clipped.first);
    const Expr count = select(is_periodic, window.count - periods * period, clipped.count);
    // The clamps change nothing, but keep the bounds of scratch tight.
    return {{clamp(first, window.first, 0), clamp(count, 1, min(window.count, 3 * axis.size))},
            weight,
            select(weight == 0, 0, is_periodic, period, 2),
            select(is_periodic, 1, axis.size - 1)};
}

struct ScannedBox {
    ScannedWindow scan;
    // For integers, these stand in for the runs of `scan`: a row with its border, and its totals.
    Func line;
    std::optional<RowScan> totals;
    Func column_surplus;
    // It is filled only where there is a surplus. Its updates clear and sum the first pixel, and
    // copy that along the row.
    Func row_surplus;
    std::vector<Func> sums;
};

// Integers are exact, so along a row their sum is the difference of two prefix sums, which takes
// fewer passes than runs do. A u32 may wrap, as long as one window's sum does not.
inline void subtract_totals(ScannedBox &s, const Func &line, const Expr &width, const Taps &window,
                            const Expr &pixel) {
    const Type type = line.type().is_float() ? line.type() : Halide::UInt(32);
    // Column 0 is the one just left of the first window.
    s.line = define(
        "line", select(x >= 0, likely(cast(type, line(x + (window.first - 1) * pixel, y, c, n))),
                       constant(type, 0)));
    const Expr halo = window.count * pixel;
    s.totals = row_scan("box_across", s.line, type, width + halo, pixel, Direction::forward);
    const Func &totals = s.totals->sums;
    s.scan.result =
        define("window", cast(line.type(), totals(x + halo, y, c, n) - totals(x, y, c, n)));
}

// Sums each of `values`, which are of one type, over a square of `taps` on a side. Columns are
// summed in that type, and rows in `type`. The values are stacked as channels, so they share their
// code.
inline ScannedBox scanned_box(const std::vector<Expr> &values, const Continuation &outside,
                              const Taps &taps, Type type) {
    const int count = static_cast<int>(values.size());
    Func all("terms");
    all(x, y, c, n) = Tuple(values);
    const Func terms =
        define("stacked",
               count == 1 ? values[0] : mux(c % count, Tuple(all(x, y, c / count, n)).as_vector()));
    const Image &size = outside.image;
    const Expr &pixel = outside.pixel;
    const SplitWindow down = split_window(taps, outside.vertical());
    const SplitWindow across = split_window(taps, outside.horizontal());
    const Func source = outside.down(terms);
    const Expr block_rows = min(scanned_block_rows(taps.count), size.height);
    ScannedBox s{scan_columns(source, size.height, down.near, block_rows, summing(terms.type()))};

    s.column_surplus = define("column_surplus", constant(terms.type(), 0));
    const RDom rows(0, down.count, "surplus_rows");
    s.column_surplus(x, y, c, n) += source(x, clamp(rows * down.step, 0, 2 * size.height), c, n);
    const Func line = outside.across(define(
        "column_sums", cast(type, s.scan.columns(x, y, c, n) + cast(terms.type(), down.weight) *
                                                                   s.column_surplus(x, 0, c, n))));
    if (terms.type().is_float()) {
        combine_runs(s.scan, line, size.width, {across.near, down.near, pixel}, summing(type));
    } else {
        subtract_totals(s, line, size.width, across.near, pixel);
    }

    s.row_surplus = define("row_surplus", Halide::undef(type));
    const auto surplus = [&](const Expr &column) { return s.row_surplus(column, y, c, n); };
    const Expr has_surplus = across.count > 0;
    const RDom first(0, pixel, "first_pixel");
    surplus(first) = constant(type, 0);
    const RDom columns(0, pixel, 0, across.count, "surplus_columns");
    surplus(columns.x) +=
        line(clamp(columns.y * across.step * pixel + columns.x, 0, 2 * size.width), y, c, n);
    const RDom rest(pixel, select(has_surplus, size.width - pixel, 0), "other_pixels");
    surplus(rest) = surplus(rest - pixel);
    const Func sum =
        define("stacked_sum",
               s.scan.result(x, y, c, n) +
                   cast(type, across.weight) * choose(has_surplus, surplus(x), constant(type, 0)));
    for (int k = 0; k < count; ++k) {
        s.sums.push_back(define("box_sum", sum(x, y, c * count + k, n)));
    }
    return s;
}

} // namespace sylvite::algorithm
