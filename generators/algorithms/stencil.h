// These give borders to filters that fuse with what comes before them, and give the borders'
// adjoint.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

struct Edges {
    Expr border; // This is a Border.
    Expr halo;   // This counts pixels. Further outside the image than this, values are unspecified.
    Expr pixel;

    [[nodiscard]] bool is(Border kind) const { return literal(border) == static_cast<int>(kind); }
};

// Returns the element inside the image that stands for `position`. Unless the border may wrap, the
// clamp tells Halide that it is near `position`, so that a tile needs only a tile of what comes
// before.
inline Expr edge_source(const Edges &edges, const Expr &position, const Expr &size,
                        const Expr &unit) {
    const Expr source =
        border_source(edges.border, position / unit, size / unit) * unit + position % unit;
    if (!literal(edges.border) || edges.is(Border::wrap)) {
        return clamp_within(source, size);
    }
    const Expr margin = min((edges.halo + 1) * unit, size);
    return clamp(source, clamp(position, 0, size - margin), clamp(position, margin - 1, size - 1));
}

// Continues an image by its border. The image must be safe to over-read: rows are read where they
// are, and the few columns outside are patched afterwards.
inline Func with_border(const Image &image, const Edges &edges, const Expr &outside) {
    if (edges.is(Border::constant)) {
        return define("bordered", read_or(outside, image, Dense::overreadable, x, y));
    }
    // With no halo, nothing reads the border. Patches would need storage, which a pointwise stage
    // cannot count on.
    if (literal(edges.halo) == 0) {
        return image.at;
    }
    const Expr is_constant = is_border(edges.border, Border::constant);
    const Expr row = edge_source(edges, y, image.height, 1);
    const Func bordered = define("bordered", select(is_constant && !is_within(y, image.height),
                                                    outside, image.at(x, row, c, n)));
    for (const Expr &is_outside :
         {hide_from_bounds_inference(x) < 0, hide_from_bounds_inference(x) >= image.width}) {
        RDom once(0, 1, "once");
        once.where(is_outside);
        const Expr column = edge_source(edges, x, image.width, edges.pixel) + once;
        bordered(x, y, c, n) = select(is_constant, outside, image.at(column, row, c, n));
    }
    return bordered;
}

inline Func with_border(const Image &image, const Edges &edges) {
    return with_border(image, edges, constant(image.type(), 0));
}

// This is the same for a filter that reads no column outside, and so needs no patches.
inline Func with_row_border(const Image &image, const Edges &edges, const Expr &outside) {
    if (edges.is(Border::constant)) {
        return define("bordered", select(is_within(y, image.height), image.here(), outside));
    }
    return define("bordered", image.at(x, edge_source(edges, y, image.height, 1), c, n));
}

// Adds what lies outside the image, along x or y, to the pixels that it stands for.
inline Func fold_axis(const Func &source, const Edges &edges, const Var &axis, const Expr &size,
                      const Expr &unit) {
    const Func folded = define("folded", source(x, y, c, n));
    for (const int side : {-1, 1}) {
        RDom step(1, edges.halo, "step");
        const Expr outer = select(side < 0, 0, size / unit - 1) + side * step;
        const Expr inner = border_source(edges.border, outer, size / unit);
        step.where(hide_from_bounds_inference(axis) >= inner * unit);
        step.where(hide_from_bounds_inference(axis) < (inner + 1) * unit);
        const Expr distance = side * (outer - inner);
        const Expr limit = edges.is(Border::wrap) ? size / unit + edges.halo : 2 * edges.halo;
        const Expr position = axis + side * clamp(distance, 0, limit) * unit;
        folded(x, y, c, n) +=
            axis.same_as(x) ? source(position, y, c, n) : source(x, position, c, n);
    }
    return folded;
}

// This is the adjoint of with_border, for a result the size of `shape`. The border must be a
// literal.
inline Func fold_border(const Func &source, const Image &shape, const Edges &edges) {
    if (edges.is(Border::constant) || literal(edges.halo) == 0) {
        return source;
    }
    return fold_axis(fold_axis(source, edges, x, shape.width, edges.pixel), edges, y, shape.height,
                     1);
}

// Returns the adjoint of a filter that keeps the size. `mirrored` applies the filter, rotated by
// 180 degrees, and is given each of `upstream` as a Func that is defined everywhere.
template <typename Mirrored>
Func filter_adjoint(const std::vector<Image> &upstream, const Edges &edges,
                    const Mirrored &mirrored) {
    Edges inner = edges;
    inner.border = static_cast<int>(edges.is(Border::wrap) ? Border::wrap : Border::constant);
    std::vector<Func> sources;
    for (const Image &dy : upstream) {
        sources.push_back(with_border(dy, inner));
    }
    const Func spread = mirrored(sources);
    return edges.is(Border::wrap) ? spread : fold_border(spread, upstream.front(), edges);
}

} // namespace sylvite::algorithm
