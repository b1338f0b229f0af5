// Adds up square windows that lie anywhere, one for each pixel of an image:
//
//   total(x, y, c) = sum over pixels p of weights(p, (x, y) - corner(p)) * pixels(p, c)
//
// It gathers, so the order of each sum is fixed. A tile of the result asks every pixel in turn
// whether its window covers the tile. Where the result is small, the pixels are dealt into bands,
// which are summed apart.
#pragma once

#include "generators/algorithms/correlation.h"

namespace sylvite::algorithm {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a generator cannot go on without it.
inline const Var octave("octave"); // This counts the levels of a pyramid.

constexpr int kGatherSide = 4; // A tile is this wide and high.

struct WindowGather {
    Func corners; // This is indexed (x, y, octave, n), and has a column and a row.
    RDom sources; // These are the columns and rows of one band.
    Func sums;    // This is indexed (c, x, y, band, octave, n) by tiles, and has a value a pixel.
    Func partial; // This is indexed (c, dx, dy, x, y, band, octave, n).
    Func total;   // This is indexed (x, y, c, octave, n).
};

// `weights` is indexed (x, y, dx, dy, octave, n), with dx and dy below `side`. `corner` and
// `bands` may depend on the octave, and `most_bands` bounds the latter.
inline WindowGather gather_windows(const Image &pixels, const Func &weights, const Tuple &corner,
                                   const Expr &side, const Expr &bands, const Expr &most_bands) {
    const Expr zero = constant(pixels.type(), 0);
    WindowGather s{Func("corners"), RDom(0, pixels.width, 0, pixels.height, "sources"),
                   Func("gathered"), Func("partial"), Func("band_total")};
    s.corners(x, y, octave, n) = corner;
    const Expr row = s.sources.y * bands + band;
    s.sources.where(hide_from_bounds_inference(row) < pixels.height);
    const Expr column = s.sources.x;
    const Expr image = clamp_within(n, pixels.batch);
    const Expr safe_row = clamp_within(row, pixels.height);
    const Expr right = x * kGatherSide - s.corners(column, safe_row, octave, n)[0];
    const Expr below = y * kGatherSide - s.corners(column, safe_row, octave, n)[1];
    s.sources.where(right > -kGatherSide && right < side && below > -kGatherSide && below < side);

    const auto sums = [&] { return s.sums(c, x, y, band, octave, n); };
    constexpr int kArea = kGatherSide * kGatherSide;
    sums() = Tuple(std::vector(kArea, zero));
    const Expr sample = pixels.at(column, safe_row, c, image);
    std::vector<Expr> added;
    for (int i = 0; i < kArea; ++i) {
        const Expr across = right + i % kGatherSide;
        const Expr down = below + i / kGatherSide;
        const Expr weight = weights(column, safe_row, clamp_within(across, side),
                                    clamp_within(down, side), octave, image);
        const Expr so_far = sums()[i];
        added.push_back(select(is_within(across, side) && is_within(down, side),
                               so_far + weight * sample, so_far));
    }
    sums() = Tuple(added);
    s.partial(c, dx, dy, x, y, band, octave, n) = mux(dy * kGatherSide + dx, Tuple(sums()));

    RDom each(0, most_bands, "bands");
    each.where(each < bands);
    s.total(x, y, c, octave, n) = zero;
    s.total(x, y, c, octave, n) += s.partial(c, x % kGatherSide, y % kGatherSide, x / kGatherSide,
                                             y / kGatherSide, min(each, bands - 1), octave, n);
    return s;
}

} // namespace sylvite::algorithm
