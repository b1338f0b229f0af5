// This finds the sum, minimum or maximum of the rectangle round each pixel, in time that hardly
// grows with the rectangle. Plainly it would take a step for each tap.
//
// Down the columns it is van Herk's method. Rows are cut into blocks no taller than the window, so
// the windows of a block all share one row. One scan runs up from that row and one down, and each
// window combines one value from each.
//
// Along the rows, where a scan would not fill a vector, each pass doubles the length of a run, as
// in a sparse table. Nothing is subtracted, so a NaN stays within its windows.
#pragma once

#include "generators/algorithms/fold.h"

namespace sylvite::algorithm {

struct Rectangle {
    Taps across, down; // Both count pixels.
    Expr pixel;

    static Rectangle centred(const Expr &across, const Expr &down, const Expr &pixel) {
        return {{-across, 2 * across + 1}, {-down, 2 * down + 1}, pixel};
    }
};

struct Reduction {
    std::function<Expr(const Expr &, const Expr &)> combine;
    Expr identity;
    bool may_repeat; // Counting a sample twice changes nothing, as for a maximum.
};

inline Reduction summing(Type type) {
    return {std::plus<Expr>(), ir::make_zero(type), false};
}

// Reduces the same rectangle in stages that fuse with others. Its cost grows slowly with the
// window.
inline Func folded_window(const Func &source, const Rectangle &window, const Reduction &of) {
    const Func down =
        window_fold("window_down", source, y, window.down, 1, of.identity, of.combine);
    return window_fold("window_across", down, x, window.across, window.pixel, of.identity,
                       of.combine);
}

struct ScannedWindow {
    Expr block_rows;
    Var block{"block"};
    // This is indexed (x, row of the block, block, c, n). One more row holds the downward scan.
    Func down;
    RDom rising, falling;
    Func columns; // This is the result of the scans, as an image.
    // This is indexed (x, kind, y, c, n). Kind 0 is the run that doubles, and kind 1 gathers the
    // runs that make up a sum.
    Func runs;
    Func result;
};

// This is the first half of scanned_window, for a result of `height` rows. `block_rows` must not
// exceed the window's height.
inline ScannedWindow scan_columns(const Func &source, const Expr &height, const Taps &window,
                                  const Expr &block_rows, const Reduction &of) {
    const Expr side = max(window.count, 1);
    const Expr rows = max(block_rows, 1);
    ScannedWindow s{rows};
    const auto row = [&](const Expr &from_shared) -> Expr {
        return source(x, s.block * rows + window.first + side - 1 + from_shared, c, n);
    };
    s.down = Func("window_down");
    const auto down = [&](const Expr &index) { return s.down(x, index, s.block, c, n); };
    down(y) = Halide::undef(source.type());
    down(rows) = of.identity;
    s.rising = RDom(0, side, "rising");
    // The rows that every window of the block holds are gathered in its last.
    down(min(side - 1 - s.rising, rows - 1)) = of.combine(
        down(select(s.rising == 0, rows, min(side - s.rising, rows - 1))), row(-s.rising));
    s.falling = RDom(0, 2, 1, min(rows, height) - 1, "falling");
    const Expr extends = s.falling.x == 0;
    down(select(extends, rows, s.falling.y)) =
        of.combine(down(rows), select(extends, row(s.falling.y), down(s.falling.y)));
    s.columns = define("window_columns", s.down(x, y % rows, y / rows, c, n));
    return s;
}

// This is the second half. `line` is s.columns, or stands for it, and is defined all along its
// rows.
inline void combine_runs(ScannedWindow &s, const Func &line, const Expr &width,
                         const Rectangle &window, const Reduction &of) {
    const Expr length = window.across.count;
    const Expr margin = -window.across.first * window.pixel;
    const Expr span = width + (length - 1) * window.pixel;
    const Expr passes = 31 - Halide::count_leading_zeros(max(length, 1));
    const auto pixels = [&](const Expr &count) { return clamp(count, 0, length) * window.pixel; };
    const Var kind("kind");
    s.runs = Func("window_runs");
    const auto run = [&](const Expr &start, const Expr &which) {
        return s.runs(start, which, y, c, n);
    };
    run(x, kind) = Halide::undef(line.type());
    const RDom all(-margin, span, "all");
    run(all, 0) = line(all, y, c, n);
    if (!of.may_repeat) {
        const RDom starts(-margin, width, "starts");
        run(starts, 1) = of.identity;
    }
    // A sum takes one run for each set bit of its length, before that run is doubled.
    RDom pass(-margin, span, of.may_repeat ? 1 : 0, of.may_repeat ? 1 : 2, 0, passes, "pass");
    const Expr doubles = pass.y == 1;
    const Expr bit = 1 << pass.z;
    pass.where(doubles || (length & bit) != 0);
    const Expr into = select(doubles, 0, 1);
    run(pass.x, into) = of.combine(
        run(pass.x, into), run(pass.x + pixels(select(doubles, bit, length & (bit - 1))), 0));
    s.result = define("window", of.combine(run(x - margin, of.may_repeat ? 0 : 1),
                                           run(x - margin + pixels(length - (1 << passes)), 0)));
}

// `source` must be defined everywhere, and `size` gives the result's size.
inline ScannedWindow scanned_window(const Func &source, const Image &size, const Rectangle &window,
                                    const Reduction &of) {
    ScannedWindow s = scan_columns(source, size.height, window.down, window.down.count, of);
    combine_runs(s, s.columns, size.width, window, of);
    return s;
}

} // namespace sylvite::algorithm
