// RAFT's lookup samples a pyramid of the all-pairs volume
// V(p, q) = dot(a(p), b(q)) / sqrt(channels), bilinearly, around each pixel's coordinates.
//
// Pooling and sampling are linear, so here they are applied to b, and the volume is never built.
// All of a pixel's samples at one level of the pyramid share their fractions, so they blend one
// window of dot products.
#pragma once

#include "generators/algorithms/window_gather.h"
#include "runtime/catalogue/correlation.h"

namespace sylvite::algorithm {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a generator cannot go on without it.
inline const Var slot("slot");

// This says where each pixel's window lies at each level of the pyramid. The window's taps are
// (dx, dy), from 0 to samples().
struct LookupWindows {
    Image coords;
    Expr radius, levels, channels;

    [[nodiscard]] Expr samples() const { return 2 * radius + 1; }
    [[nodiscard]] Expr scale() const {
        return cast(coords.type(), 1 / sqrt(cast<double>(channels)));
    }

    // The clamp lets Halide bound a shift.
    static Expr shift(const Expr &level = octave) { return clamp_within(level, kMaxLookupLevels); }
    [[nodiscard]] Expr shrinkage(const Expr &level = octave) const {
        return 1 / cast(coords.type(), 1 << shift(level));
    }
    [[nodiscard]] Expr extent(const Expr &axis, const Expr &level = octave) const {
        return select(axis == 0, coords.width, coords.height) >> shift(level);
    }

    [[nodiscard]] Expr centre(const Expr &axis, const Expr &column, const Expr &row) const {
        const Expr given =
            coords.at(clamp_within(column, coords.width), clamp_within(row, coords.height), axis,
                      clamp_within(n, coords.batch));
        const Expr far = constant(coords.type(), -0x1p30);
        return choose(is_less(far, given) && is_less(given, constant(coords.type(), 0x1p30)), given,
                      far);
    }
    [[nodiscard]] Expr corner(const Expr &axis, const Expr &column = x, const Expr &row = y) const {
        return (cast<int>(floor(centre(axis, column, row))) >> shift()) - radius;
    }
    // Taps outside the level fall on a rim of one pixel.
    [[nodiscard]] Expr tap(int axis, const Expr &index, const Expr &column = x,
                           const Expr &row = y) const {
        return clamp(corner(axis, column, row) + index, -1, extent(axis));
    }

    // Returns the bilinear fractions, indexed (x, y, axis, octave, n).
    [[nodiscard]] Func fractions() const {
        Func func("fractions");
        func(x, y, c, octave, n) =
            (centre(c, x, y) - cast(coords.type(), (corner(c) + radius) << shift())) * shrinkage();
        return func;
    }
};

// Returns a feature map that is safe to over-read, and is zero past its channels.
inline Func feature_pixels(const Image &image) {
    return define("pixels",
                  select(c < image.channels,
                         image.at(clamp_within(x, image.width), clamp_within(y, image.height),
                                  clamp_within(c, image.channels), clamp_within(n, image.batch)),
                         constant(image.type(), 0)));
}

struct Pyramid {
    Func pixels;
    Func block_sums, levels; // These are indexed (x, y, c, octave, n). The rim of a level is zero.
    Func vectors; // This is `levels`, indexed (slot, x, y, c, octave, n) by runs of channels.
};

inline Pyramid pyramid_of(const Image &image, const LookupWindows &windows, int slots = 1) {
    Pyramid s{feature_pixels(image), Func("block_sums"), Func("levels"), Func("level_vectors")};
    const Expr zero = constant(image.type(), 0);
    const Expr widest = 1 << (windows.levels - 1);
    const Expr side = 1 << LookupWindows::shift();
    RDom block(0, widest, 0, widest, "block");
    block.where(block.x < side && block.y < side);
    s.block_sums(x, y, c, octave, n) = zero;
    s.block_sums(x, y, c, octave, n) +=
        s.pixels(clamp_within(x * side + block.x, image.width),
                 clamp_within(y * side + block.y, image.height), c, n);
    s.levels(x, y, c, octave, n) =
        select(is_within(x, windows.extent(0)) && is_within(y, windows.extent(1)),
               s.block_sums(x, y, c, octave, n) * windows.shrinkage() * windows.shrinkage(), zero);
    s.vectors(slot, x, y, c, octave, n) = s.levels(x, y, c * slots + slot, octave, n);
    return s;
}

struct Lookup {
    Func fractions, a_pixels;
    Func a_vectors; // This is indexed (slot, x, y, c, n) by runs of channels.
    Pyramid b;
    RDom runs, slots; // A dot product is summed in `slots` side by side, and then across them.
    Func products;    // This is indexed (slot, x, y, dx, dy, octave, n).
    Func sums, dots;  // These are indexed (x, y, dx, dy, octave, n).
    Func result;
};

// With `upstream`, the result is the gradient for the coordinates.
inline Lookup correlation_lookup(const Image &a, const Image &b, const LookupWindows &windows,
                                 int slots, const std::optional<Image> &upstream = {}) {
    Lookup s{.fractions = windows.fractions(),
             .a_pixels = feature_pixels(a),
             .a_vectors = Func("a_vectors"),
             .b = pyramid_of(b, windows, slots),
             .runs = RDom(0, ceil_div(a.channels, slots), "runs"),
             .slots = RDom(0, slots, "slots"),
             .products = Func("products"),
             .sums = Func("sums"),
             .dots = Func("dots")};
    const Expr zero = constant(a.type(), 0);
    s.a_vectors(slot, x, y, c, n) = s.a_pixels(x, y, c * slots + slot, n);
    s.products(slot, x, y, dx, dy, octave, n) = zero;
    s.products(slot, x, y, dx, dy, octave, n) +=
        s.a_vectors(slot, x, y, s.runs, n) *
        s.b.vectors(slot, windows.tap(0, dx), windows.tap(1, dy), s.runs, octave, n);
    s.sums(x, y, dx, dy, octave, n) = zero;
    s.sums(x, y, dx, dy, octave, n) += s.products(s.slots, x, y, dx, dy, octave, n);
    s.dots(x, y, dx, dy, octave, n) = s.sums(x, y, dx, dy, octave, n);

    // `blend` gives channel k of the samples, or its slope along `axis` if that is 0 or 1.
    const Expr side = windows.samples();
    const auto blend = [&](const Expr &k, const Expr &axis) {
        const Expr level = clamp_within(k / (side * side), windows.levels);
        const auto mix = [&](int along, const Expr &first, const Expr &second) {
            const Expr fraction = s.fractions(x, y, along, level, n);
            return select(axis == along, (second - first) * windows.shrinkage(level),
                          first * (1 - fraction) + second * fraction);
        };
        const auto dot = [&](int right, int below) -> Expr {
            return s.dots(x, y, clamp_within(k / side % side, side) + right,
                          clamp_within(k % side, side) + below, level, n);
        };
        return windows.scale() * mix(1, mix(0, dot(0, 0), dot(1, 0)), mix(0, dot(0, 1), dot(1, 1)));
    };
    if (upstream) {
        const RDom k(0, upstream->channels, "sample");
        s.result = define("slopes", sum(upstream->at(x, y, k, n) * blend(k, c)));
    } else {
        s.result = define("samples", blend(c, -1));
    }
    return s;
}

struct LookupGrad {
    Func fractions;
    Func weights;  // This is the gradient for the dot products, indexed (x, y, dx, dy, octave, n).
    Pyramid other; // The gradient for b uses only its `pixels`.
    RDom taps;     // These are (dx, dy) for a. For b they are dx, and then every pixel of a.
    // This is one level's share of the gradient, indexed (x, y, c, octave, n). For b it has that
    // level's size.
    Func share;
    RDom octaves;
    Func total, result;
    std::optional<WindowGather> gather{}; // Where there is one, `share` is its total.
};

// The speed of a gradient depends on these, and its values do not beyond rounding.
struct LookupGradForm {
    int slots = 1;              // The pyramid is read in runs of this many channels.
    bool gathers_tiles = false; // For b, tiles take the place of rows.
};

// Returns the gradient for a, or for b. For b, each row of a level gathers from the windows that
// cover it in turn, so that the order of a sum is fixed and rows are independent.
inline LookupGrad correlation_lookup_grad(const Image &other, const Image &upstream,
                                          const LookupWindows &windows, bool for_b,
                                          const LookupGradForm &form = {}) {
    const Expr zero = constant(other.type(), 0);
    const Expr side = windows.samples();
    LookupGrad s{.fractions = windows.fractions(),
                 .weights = Func("weights"),
                 .other = pyramid_of(other, windows, form.slots),
                 .taps = for_b ? RDom(0, side + 1, 0, other.width, 0, other.height, "taps")
                               : RDom(0, side + 1, 0, side + 1, "taps"),
                 .share = Func("share"),
                 .octaves = RDom(0, windows.levels, "octaves"),
                 .total = define("total", zero)};
    const auto given = [&](const Expr &i, const Expr &j) {
        const Expr k = clamp_within((octave * side + i) * side + j, upstream.channels);
        return select(is_within(i, side) && is_within(j, side),
                      upstream.at(clamp_within(x, upstream.width), clamp_within(y, upstream.height),
                                  k, clamp_within(n, upstream.batch)),
                      zero);
    };
    const auto unmix = [&](int along, const Expr &own, const Expr &previous) {
        const Expr fraction = s.fractions(x, y, along, octave, n);
        return own * (1 - fraction) + previous * fraction;
    };
    s.weights(x, y, dx, dy, octave, n) =
        windows.scale() * unmix(1, unmix(0, given(dx, dy), given(dx - 1, dy)),
                                unmix(0, given(dx, dy - 1), given(dx - 1, dy - 1)));

    s.share(x, y, c, octave, n) = zero;
    if (for_b && form.gathers_tiles) {
        // With four times the bands for each level, the first few are as many tiles each.
        const auto bands = [&](const Expr &level) {
            return min(1 << (2 * clamp(level, 0, 3)), other.height);
        };
        s.gather = gather_windows(other.with(s.other.pixels), s.weights,
                                  {windows.corner(0), windows.corner(1)}, side + 1, bands(octave),
                                  bands(windows.levels - 1));
        s.share = s.gather->total;
    } else if (for_b) {
        const Expr column = s.taps.y;
        const Expr row = s.taps.z;
        const Expr below = y - windows.corner(1, column, row);
        s.taps.where(is_within(below, side + 1));
        s.share(windows.tap(0, s.taps.x, column, row), y, c, octave, n) +=
            s.weights(column, row, s.taps.x, clamp_within(below, side + 1), octave, n) *
            s.other.pixels(column, row, c, n);
    }
    if (for_b) {
        const Expr width = windows.extent(0, s.octaves);
        const Expr height = windows.extent(1, s.octaves);
        const Expr block_column = clamp(x >> LookupWindows::shift(s.octaves), 0, width);
        const Expr block_row = clamp(y >> LookupWindows::shift(s.octaves), 0, height);
        s.total(x, y, c, n) +=
            select(block_column < width && block_row < height,
                   s.share(block_column, block_row, c, s.octaves, n) *
                       windows.shrinkage(s.octaves) * windows.shrinkage(s.octaves),
                   zero);
    } else {
        s.share(x, y, c, octave, n) +=
            s.weights(x, y, s.taps.x, s.taps.y, octave, n) *
            s.other.vectors(c % form.slots, windows.tap(0, s.taps.x), windows.tap(1, s.taps.y),
                            c / form.slots, octave, n);
        s.total(x, y, c, n) += s.share(x, y, c, s.octaves, n);
    }
    s.result = define("lookup_grad", s.total(x, y, c, n));
    return s;
}

} // namespace sylvite::algorithm
