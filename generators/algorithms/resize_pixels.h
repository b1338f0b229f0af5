// This is resize.h's banded matrix product for packed pixels of three or four bytes. Along the
// rows, a pixel's channels are one short vector, so each tap is one unaligned load and one FMA.
#pragma once

#include "generators/algorithms/resize.h"

namespace sylvite::algorithm {

struct PixelResampling {
    static constexpr int kLanes = 4; // With three channels, the last lane is thrown away.

    Var lane{"lane"};
    Func real, down; // These have flat rows.
    Func across;     // This and `bytes` are indexed (lane, x, y, n), and x counts pixels.
    Func row_of, start{"resize_start"}; // These lookup tables say where each tap reads.
    Func bytes{"resized_bytes"};
    Func result;
};

// `image` has flat rows, and must be safe to over-read. The result has pixels.
inline PixelResampling resample_pixels(const Image &image, const Band &columns, const Band &rows,
                                       int channels) {
    PixelResampling s;
    s.real = real_image(image).at;
    const BandTables down = tables_of("resize_down", rows, Halide::Float(32), 1);
    s.row_of = down.index;
    // The promises tell Halide which rows and columns a tile needs.
    const auto promised = [](const Expr &index, const Band &band, const Var &axis, int unit) {
        return unsafe_promise_clamped(index, tap_position(band, axis, 0, 1) * unit,
                                      tap_position(band, axis, band.taps - 1, 1) * unit);
    };
    s.down = sum_of("resize_down", {x, y, c, n}, {0, rows.taps}, [&](const Expr &tap) {
        return down.weight(y, tap) * s.real(x, promised(down.index(y, tap), rows, y, 1), c, n);
    });
    const BandTables tables = tables_of("resize_across", columns, Halide::Float(32), 1);
    s.start(x, y) = tables.index(x, y) * channels;
    s.across = sum_of("resize_across", {s.lane, x, y, n}, {0, columns.taps}, [&](const Expr &tap) {
        const Expr first = promised(s.start(x, tap), columns, x, channels);
        return tables.weight(x, tap) * s.down(first + s.lane, y, 0, n);
    });
    s.bytes(s.lane, x, y, n) = rounded(image.type(), s.across(s.lane, x, y, n));
    s.result = define("resized", s.bytes(c, x, y, n));
    return s;
}

} // namespace sylvite::algorithm
