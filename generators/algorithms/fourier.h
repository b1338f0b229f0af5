// These are fast Fourier transforms in f64, for convolution. Their lengths are powers of two that
// may be known only at run time.
//
// A forward transform decimates in frequency and an inverse one in time, both in place and in radix
// 4. A spectrum is left in the order that this gives, which a product of two does not mind. A strip
// of neighbouring lines is transformed at once, one to a lane, so no butterfly needs a shuffle.
#pragma once

#include "generators/algorithms/tiling.h"

#include <numbers>

namespace sylvite::algorithm {

struct Complex {
    Expr real, imaginary;

    [[nodiscard]] Complex conjugate() const { return {real, -imaginary}; }

    friend Complex operator+(const Complex &a, const Complex &b) {
        return {a.real + b.real, a.imaginary + b.imaginary};
    }
    friend Complex operator-(const Complex &a, const Complex &b) {
        return {a.real - b.real, a.imaginary - b.imaginary};
    }
    friend Complex operator*(const Complex &a, const Complex &b) {
        return {a.real * b.real - a.imaginary * b.imaginary,
                a.real * b.imaginary + a.imaginary * b.real};
    }
};

// Lines that are being transformed are indexed (lane, part, point, strip, c, tile). Part 0 is real
// and part 1 imaginary.
struct LineAxes {
    Var lane{"lane"}, part{"part"}, point{"point"}, strip{"strip"}, tile{"tile"};

    [[nodiscard]] Func lines(const std::string &name, const Expr &value) const {
        Func defined(name);
        defined(lane, part, point, strip, c, tile) = value;
        return defined;
    }
    [[nodiscard]] Complex at(const Func &func, const Expr &index, const Expr &channel,
                             const Expr &number) const {
        return {func(lane, 0, index, strip, channel, number),
                func(lane, 1, index, strip, channel, number)};
    }
};

class FourierTransform {
public:
    Expr length;
    // This is indexed (part, m, j), and is exp(-2 pi i m j / length).
    Func twiddles{"twiddles"};

    explicit FourierTransform(const Expr &log_length)
        : length(1 << log_length), log_length_(log_length) {
        const Expr turns = cast<double>(y * c) / cast<double>(length);
        twiddles(x, y, c) = cos(Expr(2 * std::numbers::pi) * (turns + cast<double>(x) / 4));
    }

    // These two add updates to `lines`. The inverse is not divided by the length.
    void forward(const Func &lines) const {
        add_passes_of_four(lines, false);
        add_pass_of_two(lines);
    }
    void inverse(const Func &lines) const {
        add_pass_of_two(lines);
        add_passes_of_four(lines, true);
    }

private:
    // Replaces the numbers at `points` all at once.
    template <typename Butterfly>
    void replace(const Func &lines, const std::vector<Expr> &points,
                 const Butterfly &butterfly) const {
        std::vector<Expr> parts;
        std::vector<Expr> places;
        std::vector<Complex> before;
        for (const Expr &point : points) {
            const Expr place = taken_within(point, length);
            parts.insert(parts.end(), {0, 1});
            places.insert(places.end(), {place, place});
            before.push_back(axes_.at(lines, place, c, axes_.tile));
        }
        std::vector<Expr> values;
        for (const Complex &after : butterfly(before)) {
            values.insert(values.end(), {after.real, after.imaginary});
        }
        lines(axes_.lane, Halide::scatter(parts), Halide::scatter(places), axes_.strip, c,
              axes_.tile) = Halide::gather(values);
    }

    // Only a length that is no power of four has this pass.
    void add_pass_of_two(const Func &lines) const {
        const RDom pair(0, log_length_ % 2 * (length / 2), "pair");
        replace(lines, {2 * pair, 2 * pair + 1}, [](const std::vector<Complex> &a) {
            return std::vector{a[0] + a[1], a[0] - a[1]};
        });
    }

    void add_passes_of_four(const Func &lines, bool is_inverse) const {
        const Expr passes = log_length_ / 2;
        const RDom butterfly(0, length / 4, 0, passes, "butterfly");
        const Expr shift =
            cast<uint32_t>(2 * (is_inverse ? passes - 1 - butterfly.y : butterfly.y));
        const Expr gap = length / 4 >> shift;
        const Expr offset = butterfly.x & (gap - 1);
        const Expr first = 4 * (butterfly.x - offset) + offset;
        const auto twiddled = [&](std::vector<Complex> a) {
            const Expr j = taken_within(offset << shift, length / 4);
            for (int m = 1; m < 4; ++m) {
                const Complex factor{twiddles(0, m, j), twiddles(1, m, j)};
                a[m] = a[m] * (is_inverse ? factor.conjugate() : factor);
            }
            return a;
        };
        const auto mixed = [&](const std::vector<Complex> &a) {
            const Complex odd = is_inverse ? a[3] - a[1] : a[1] - a[3];
            const Complex turned{odd.imaginary, -odd.real};
            return std::vector{(a[0] + a[2]) + (a[1] + a[3]), (a[0] - a[2]) + turned,
                               (a[0] + a[2]) - (a[1] + a[3]), (a[0] - a[2]) - turned};
        };
        replace(lines, {first, first + gap, first + 2 * gap, first + 3 * gap},
                [&](const std::vector<Complex> &a) {
                    return is_inverse ? mixed(twiddled(a)) : twiddled(mixed(a));
                });
    }

    Expr log_length_;
    LineAxes axes_;
};

// One axis of a tile is transformed in `lines`, a strip at a time, and `kept` holds all its strips.
struct TransformedLines {
    Func lines, kept;
};

inline TransformedLines keep_lines(const Func &lines) {
    Func kept("kept_" + lines.name());
    kept(lines.args()) = lines(lines.args());
    return {lines, kept};
}

// Returns the lines that run across those of `kept`, whose strips have so many `lanes`.
inline Func crossing_lines(const std::string &name, const Func &kept, int lanes) {
    const LineAxes a;
    return a.lines(
        name, kept(a.point % lanes, a.part, a.strip * lanes + a.lane, a.point / lanes, c, a.tile));
}

} // namespace sylvite::algorithm
