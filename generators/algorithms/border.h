// These are the ways to read an image at positions that may lie outside it.
#pragma once

#include "generators/algorithms/numbers.h"
#include "runtime/catalogue/description/border.h"

namespace sylvite::algorithm {

// This names the axis along which an input lies densely in memory, if any. A vector that hangs over
// the end of that axis is then one masked load, where a clamped index would make it a gather. The
// values are the same. An `overreadable` image can be read anywhere, and needs neither.
enum class Dense : uint8_t { none, x, c, overreadable };

inline Expr is_within(const Expr &position, const Expr &size) {
    return position >= 0 && position < size;
}

inline Expr clamp_within(const Expr &position, const Expr &size) {
    return clamp(position, 0, size - 1);
}

// Returns `position`, for use in the condition of an update. Halide sees through it only after it
// has sized its allocations, which the condition would otherwise stretch from every tile to the
// image's edge.
inline Expr hide_from_bounds_inference(const Expr &position) {
    return ir::promise_clamped(position, position - 1, position + 1);
}

// Returns read(position) for a position from 0 to size - 1, and an unspecified value elsewhere.
// `read` must give a plain load.
template <typename Read>
Expr masked_load(const Expr &position, const Expr &size, const Read &read) {
    using ir::Call;
    const Expr load = read(unsafe_promise_clamped(position, 0, size - 1));
    return Call::make(load.type(), Call::if_then_else, {likely(is_within(position, size)), load},
                      Call::PureIntrinsic);
}

// Returns read(position) for a position from 0 to size - 1, and `outside` elsewhere. With `masked`,
// `read` must give a plain load.
template <typename Read>
Expr read_within(const Expr &position, const Expr &size, const Expr &outside, bool masked,
                 const Read &read) {
    const Expr inside = is_within(position, size);
    if (!masked) {
        return select(inside, likely(read(clamp_within(likely(position), size))), outside);
    }
    return select(inside, likely(masked_load(position, size, read)), outside);
}

// Returns the image at (column, row, channel, n), or `outside` beyond its rows and columns. Past
// its channels, which a schedule may round up, the value is unspecified.
inline Expr read_or(const Expr &outside, const Image &image, Dense dense, const Expr &column,
                    const Expr &row, const Expr &channel = c) {
    if (dense == Dense::overreadable) {
        return select(is_within(row, image.height),
                      select(is_within(column, image.width),
                             likely(image.at(column, row, channel, n)), outside),
                      outside);
    }
    const Expr safe_row = clamp_within(row, image.height);
    if (dense == Dense::c) {
        const Expr safe_column = clamp_within(likely(column), image.width);
        const Expr value =
            read_within(channel, image.channels, outside, true, [&](const Expr &at) -> Expr {
                return image.at(safe_column, safe_row, at, n);
            });
        return select(is_within(row, image.height),
                      select(is_within(column, image.width), likely(value), outside), outside);
    }
    const Expr safe_channel = clamp_within(channel, image.channels);
    return select(is_within(row, image.height),
                  read_within(column, image.width, outside, dense == Dense::x,
                              [&](const Expr &at) -> Expr {
                                  return image.at(at, safe_row, safe_channel, n);
                              }),
                  outside);
}

// Returns the same image, made safe to over-read: it may be read at any position, but the values
// outside it are unspecified. That is no border rule. It lets schedules round up to whole vectors.
inline Image overreadable(const Image &image, Dense dense) {
    const auto read = [&](const Expr &column, const Expr &channel) -> Expr {
        return image.at(column, clamp_within(y, image.height), channel,
                        clamp_within(n, image.batch));
    };
    const Expr column = clamp_within(likely(x), image.width);
    const Expr channel = clamp_within(c, image.channels);
    if (dense == Dense::c) {
        return image.with(define("load", masked_load(c, image.channels, [&](const Expr &at) {
                                     return read(clamp_within(x, image.width), at);
                                 })));
    }
    return image.with(define(
        "load", dense == Dense::x
                    ? masked_load(x, image.width, [&](const Expr &at) { return read(at, channel); })
                    : read(column, channel)));
}

inline Expr is_border(const Expr &border, Border kind) {
    return border == static_cast<int>(kind);
}

// Returns the position inside the image that stands for `position`. A constant border gives the
// nearest edge, which the caller must then replace.
inline Expr border_source(const Expr &border, const Expr &position, const Expr &size) {
    const Expr folded = position % max(2 * size - 2, 1);
    return select(is_border(border, Border::reflect), min(folded, 2 * size - 2 - folded),
                  is_border(border, Border::wrap), position % size, clamp_within(position, size));
}

struct Extended {
    Func source_column, source_row; // These lookup tables spare the loops their divisions.
    Func at;
};

// Continues flat rows in every direction by the rule `border`, which is a Border. A constant border
// is zero.
inline Extended extend(const Image &image, const Expr &pixel, const Expr &border) {
    Extended s{Func("source_column"), Func("source_row"), Func("extended")};
    const Expr inside = is_within(x, image.width);
    s.source_column(x) =
        select(inside, likely(x),
               border_source(border, x / pixel, image.width / pixel) * pixel + x % pixel);
    // A schedule that rounds up to whole vectors reads entries that were never filled in.
    const Expr column = select(inside, likely(x), clamp_within(s.source_column(x), image.width));
    // The same goes for rows. Halide clamps an index from a table to the bounds of its definition.
    s.source_row(y) =
        unsafe_promise_clamped(border_source(border, y, image.height), 0, image.height - 1);
    const Expr row = s.source_row(y);
    const Expr value = image.at(unsafe_promise_clamped(column, 0, image.width - 1),
                                unsafe_promise_clamped(row, 0, image.height - 1), c, n);
    const Expr zero = constant(image.type(), 0);
    const Expr zeroed = is_border(border, Border::constant);
    s.at(x, y, c, n) = select(zeroed && !is_within(y, image.height), zero,
                              select(inside || !zeroed, likely(value), zero));
    return s;
}

} // namespace sylvite::algorithm
