// These find the range of the finite samples in each channel of each image of floats, and where a
// sample lies in it. Both work on keys, which are integers in the order of the floats that they
// stand for.
#pragma once

#include "generators/algorithms/border.h"
#include "generators/algorithms/fold.h"

namespace sylvite::algorithm {

// The two zeros share a key.
inline Expr key_of(const Expr &sample) {
    const Type key = Halide::Int(sample.type().bits());
    const Expr bits = reinterpret(key, sample);
    return select(bits < 0, -(bits & key.max()), bits);
}

inline Expr sample_of(const Expr &key) {
    return reinterpret(Halide::Float(key.type().bits()),
                       select(key < 0, -key | key.type().min(), key));
}

struct SampleRange {
    static constexpr int kLevels = 65536;

    Func partial; // This holds the minimum and the maximum key, indexed (lane, band of rows, c, n).
    RDom pixels;  // These are the pixels of one lane and band.
    Func by_lane; // This is indexed (lane, c, n).
    Func ends;    // This is indexed (c, n).
    Func scales;  // This holds the ends again, and then what even_level and key_level need.

    [[nodiscard]] Expr least_key() const { return scales(c, n)[0]; }
    [[nodiscard]] Expr greatest_key() const { return scales(c, n)[1]; }
    [[nodiscard]] Expr is_uniform() const { return least_key() == greatest_key(); }

    // Returns the number of the nearest of kLevels evenly spaced values, as a u16. Values are
    // halved so that their difference cannot overflow. The arithmetic is strict, so that every use
    // gives a sample the same number.
    [[nodiscard]] Expr even_level(const Expr &sample) const {
        using ir::Call;
        const Expr half = exactly(Call::strict_mul, cast<double>(sample), Expr(0.5));
        const Expr above = exactly(Call::strict_sub, half, scales(c, n)[2]);
        return rounded(Halide::UInt(16), exactly(Call::strict_mul, above, scales(c, n)[3]));
    }

    // Returns the same for evenly spaced keys, whose values are spaced much as logarithms are.
    [[nodiscard]] Expr key_level(const Expr &sample) const {
        const Type bits = Halide::UInt(sample.type().bits());
        const Expr above = cast(bits, key_of(sample)) - cast(bits, scales(c, n)[0]);
        return cast<uint16_t>(above >> scales(c, n)[4]);
    }
};

// `sample(column, row)` reads channel c of image n. A channel with no finite sample ranges from 0
// to 0.
template <typename Sample>
SampleRange sample_range(const Sample &sample, const Expr &columns, const Expr &rows, int lanes) {
    constexpr int kBands = 32;
    const Expr band_rows = ceil_div(rows, kBands);
    SampleRange s{Func("partial_range"), RDom(0, ceil_div(columns, lanes), 0, band_rows, "pixels")};
    const Expr value = sample(clamp_within(likely(s.pixels.x * lanes + x), columns),
                              clamp_within(y * band_rows + s.pixels.y, rows));
    const Expr key = key_of(value);
    const Tuple none(key.type().max(), key.type().min());
    const auto joined = [](const Tuple &a, const Tuple &b) {
        return Tuple(min(a[0], b[0]), max(a[1], b[1]));
    };
    s.partial(x, y, c, n) = none;
    s.partial(x, y, c, n) =
        joined(s.partial(x, y, c, n), select(is_finite_number(value), Tuple(key, key), none));
    s.by_lane = fold("lane_range", {x, c, n}, {0, ceil_div(rows, band_rows)}, none,
                     [&](const Tuple &so_far, const Expr &band) {
                         return joined(so_far, s.partial(x, band, c, n));
                     });
    s.ends = fold("range", {c, n}, {0, lanes}, none, [&](const Tuple &so_far, const Expr &lane) {
        return joined(so_far, s.by_lane(lane, c, n));
    });

    const Expr is_empty = s.ends(c, n)[0] > s.ends(c, n)[1];
    const Expr minimum = select(is_empty, 0, s.ends(c, n)[0]);
    const Expr greatest = select(is_empty, 0, s.ends(c, n)[1]);
    using ir::Call;
    const Expr low = exactly(Call::strict_mul, cast<double>(sample_of(minimum)), Expr(0.5));
    const Expr high = exactly(Call::strict_mul, cast<double>(sample_of(greatest)), Expr(0.5));
    const Expr span = max(exactly(Call::strict_sub, high, low), Expr(1e-300));
    // A picture that fills most of 0 to 1 has the steps of u16, so that a float copy of an integer
    // picture is counted exactly as that picture is.
    const Expr is_picture = low >= 0 && high <= 0.5F && span >= 0.25F;
    const Type bits = Halide::UInt(key.type().bits());
    // This shift leaves 16 bits of a distance between keys. OpenCL kernels cannot count leading
    // zeros, so it is read from an exponent.
    const Expr excess = (cast(bits, greatest) - cast(bits, minimum)) >> 16;
    const Expr shift = (Halide::reinterpret<uint64_t>(cast<double>(2 * excess + 1)) >> 52) - 1023;
    s.scales = Func("range_scales");
    s.scales(c, n) = Tuple(minimum, greatest, select(is_picture, 0, low),
                           exactly(Call::strict_div, Expr(SampleRange::kLevels - 1.0),
                                   select(is_picture, Expr(0.5), span)),
                           cast(bits, shift));
    return s;
}

} // namespace sylvite::algorithm
