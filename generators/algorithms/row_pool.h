// This pools planes, and pixels of a few channels as flat rows.
//
// A stride would make a gather of every tap along a row. So a window is reduced at every element,
// with dense loads, and those that the stride wants are then picked. Only where the stride would
// leave whole vectors unused are the taps gathered.
#pragma once

#include "generators/algorithms/pool_passes.h"

namespace sylvite::algorithm {

struct RowPool : PoolPasses {
    Window columns, rows; // These count pixels.
    Expr pixel;
    Func every_window; // This is `across_taps` at every element of the input's rows.
    Func gathered;     // This reduces only the wanted windows, if the stride may be long.
    Func starts;       // This lookup table has the element at which each window starts.
    Func picked;       // This spans the output.
    RDom copies;       // If `picked` is made a pixel at a time, this is its domain.

    // `starts` has entries for the lanes that fill up a last vector, of at most 64.
    [[nodiscard]] Expr start_count() const { return columns.windows * pixel + 64; }
};

enum class Picking : uint8_t {
    elements,      // Each element is picked by itself.
    short_strides, // So it is here, but no taps are gathered, which is slow for a long stride.
    pixels,        // Whole rows are picked a pixel at a time.
};

inline Expr has_long_stride(const Window &window) {
    return window.stride > 8;
}

// A float's key is an integer in the same order, whose maximum is one instruction. The subtraction
// wraps the negative NaNs around, so that every NaN is above infinity.
struct FloatKeys {
    Type real;

    [[nodiscard]] Expr of(const Expr &value) const {
        return cast(signed_bits(),
                    cast(Halide::UInt(real.bits()), flipped(reinterpret(signed_bits(), value))) -
                        nans());
    }
    [[nodiscard]] Expr value(const Expr &key) const {
        return reinterpret(
            real, flipped(cast(signed_bits(), cast(Halide::UInt(real.bits()), key) + nans())));
    }

private:
    [[nodiscard]] Type signed_bits() const { return Halide::Int(real.bits()); }
    [[nodiscard]] Expr flipped(const Expr &bits) const {
        return bits ^ ((bits >> (real.bits() - 1)) & signed_bits().max());
    }
    [[nodiscard]] Expr nans() const {
        return ir::make_const(Halide::UInt(real.bits()),
                              (uint64_t{1} << (real.bits() == 32 ? 23 : 52)) - 1);
    }
};

// Reduces the window whose corner, less its padding, is at element `start` of `down`.
inline Func reduce_across(const std::string &name, const RowPool &s, const PoolReduction &reduction,
                          const Expr &start) {
    const auto read = [&](const Expr &tap) -> Expr {
        return s.down(start + (tap * s.columns.dilation - s.columns.before) * s.pixel, y, c, n);
    };
    if (const int count = unrolled_taps(s.columns)) {
        return define(name, reduction.of(count, read));
    }
    const Taps taps = useful_taps(s.columns);
    return reduction.in_a_loop(name, read(RDom(taps.first, taps.count, name + "_tap")));
}

inline void pick_elements(RowPool &s, const PoolReduction &reduction, bool may_gather) {
    const Expr stride = s.columns.stride;
    const Expr is_long = may_gather ? has_long_stride(s.columns) : ir::const_false();
    // The elements that only fill up a vector would lie far past the image.
    const Expr element = min(x, s.columns.windows * s.pixel - 1);
    const Expr channel = channel_in_flat_row(s.pixel);
    s.starts = Func("window_start");
    s.starts(x) = ir::substitute(x.name(), element, (x - channel) * stride + channel);
    const Expr corner = element / s.pixel * s.pixel * stride;
    const Expr entry = unsafe_promise_clamped(x, 0, s.start_count() - 1);
    const Expr start = unsafe_promise_clamped(s.starts(entry), corner, corner + s.pixel - 1);
    // These need no table to find their windows.
    const Expr is_regular = stride == 1 || s.pixel == 1;
    Expr picked = s.every_window(select(is_long, element, x) * stride, y, c, n);
    if (!ir::can_prove(is_regular)) {
        const Expr looked_up = s.every_window(start, y, c, n);
        picked = ir::can_prove(!is_regular) ? looked_up : select(is_regular, picked, looked_up);
    }
    if (!ir::can_prove(!is_long)) {
        s.gathered = reduce_across("gathered", s, reduction, start);
        const Expr gathered = s.gathered(x, y, c, n);
        picked = literal(stride) ? gathered : select(is_long, gathered, picked);
    }
    s.picked = define("picked", picked);
}

// Copies each pixel in runs of 16 bytes. A pixel's last run spills into the next pixel, whose own
// first run is copied later.
inline void pick_pixels(RowPool &s) {
    const int run = 16 / s.down.type().bytes();
    const Expr runs = ceil_div(s.pixel, run);
    s.copies = RDom({{0, run}, {0, s.columns.windows}, {0, runs}}, "copy");
    const Expr channel = (runs - 1 - s.copies.z) * run + s.copies.x;
    const Expr corner = s.copies.y * s.pixel;
    s.picked = define("picked", Halide::undef(s.down.type()));
    s.picked(corner + channel, y, c, n) =
        s.every_window(corner * s.columns.stride + channel, y, c, n);
}

inline RowPool pool_rows(const Image &image, const Expr &pixel, const Window &columns,
                         const Window &rows, const PoolReduction &reduction,
                         const Expr &count_padding, Picking picking) {
    RowPool s{{}, columns, rows, pixel};
    s.down_taps = reduce_within("down_taps", rows, y, reduction, [&](const Expr &row) {
        return masked_load(x, image.width,
                           [&](const Expr &column) -> Expr { return image.at(column, row, c, n); });
    });
    const Expr down = select(is_within(x, image.width), likely(s.down_taps(x, y, c, n)),
                             reduction.identity(image.type()));
    const FloatKeys keys{image.type()};
    const bool has_keys = reduction.pooling == Pooling::max && image.type().is_float() &&
                          (unrolled_taps(columns) == 0 || unrolled_taps(columns) > 5);
    s.down = define("pool_down", has_keys ? keys.of(down) : down);
    s.across_taps = reduce_across("across_taps", s, reduction, x);
    s.every_window = define("every_window", s.across_taps(x, y, c, n));
    if (picking == Picking::pixels) {
        pick_pixels(s);
    } else {
        pick_elements(s, reduction, picking == Picking::elements);
    }
    const Expr picked = s.picked(x, y, c, n);
    s.finish(has_keys ? keys.value(picked) : picked, columns, rows, x / pixel, count_padding);
    return s;
}

} // namespace sylvite::algorithm
