// These convert 4:2:0 video frames, whose chroma has half the width and height, to RGB.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

struct Yuv {
    Expr y, u, v;
};

// `planes` are one whole frame, or luma and then chroma, and must be safe to over-read. `height` is
// the picture's.
inline Yuv nv12_samples(const std::vector<Image> &planes, const Expr &height) {
    const auto chroma = [&](int which) -> Expr {
        return planes.size() == 1 ? planes[0].at(x / 2 * 2 + which, height + y / 2, 0, n)
                                  : planes[1].at(x / 2, y / 2, which, n);
    };
    return {planes[0].at(x, y, 0, n), chroma(0), chroma(1)};
}

inline Yuv i420_samples(const std::vector<Image> &planes, const Expr &height) {
    const auto chroma = [&](int which) -> Expr {
        // In a whole frame, two rows of chroma lie side by side.
        const Expr row = y / 2 + which * (height / 2);
        return planes.size() == 1
                   ? planes[0].at(x / 2 + row % 2 * (planes[0].width / 2), height + row / 2, 0, n)
                   : planes.at(1 + which).at(x / 2, y / 2, 0, n);
    };
    return {planes[0].at(x, y, 0, n), chroma(0), chroma(1)};
}

// Sums have this many fractional bits, which makes them as precise as f32 in half the instructions.
constexpr int kYuvBits = 20;

// Returns the weights of Y, U and V in one channel of RGB, and then its offset. That takes off the
// black level, centres the chroma, and adds the half that rounds.
inline std::array<int, 4> yuv_weights(int channel, bool is_bt709, bool is_full) {
    const auto fixed = [](double weight) {
        return static_cast<int>(std::lround(weight * (1 << kYuvBits)));
    };
    const double red = is_bt709 ? 0.2126 : 0.299;
    const double blue = is_bt709 ? 0.0722 : 0.114;
    const double green = 1 - red - blue;
    const double gain = is_full ? 2 : 2 * 255.0 / 224;
    const int of_y = fixed(is_full ? 1 : 255.0 / 219);
    const int of_u = fixed(gain * std::array{0.0, (blue - 1) * blue / green, 1 - blue}.at(channel));
    const int of_v = fixed(gain * std::array{1 - red, (red - 1) * red / green, 0.0}.at(channel));
    return {of_y, of_u, of_v,
            (1 << (kYuvBits - 1)) - (is_full ? 0 : 16) * of_y - 128 * (of_u + of_v)};
}

inline Func yuv_to_rgb(const Yuv &samples, const Expr &is_bt709, const Expr &is_full) {
    const auto weight = [&](int channel, int term) {
        const auto in_range = [&](bool of_bt709) {
            return select(is_full, yuv_weights(channel, of_bt709, true).at(term),
                          yuv_weights(channel, of_bt709, false).at(term));
        };
        return select(is_bt709, in_range(true), in_range(false));
    };
    const auto tint = [&](int channel) {
        return cast<int>(samples.u) * weight(channel, 1) +
               cast<int>(samples.v) * weight(channel, 2) + weight(channel, 3);
    };
    const Expr luma =
        cast<int>(max(samples.y, cast<uint8_t>(select(is_full, 0, 16)))) * weight(0, 0);
    const Expr colour = select(c == 0, tint(0), c == 1, tint(1), tint(2));
    return define("rgb", Halide::saturating_cast<uint8_t>((luma + colour) >> kYuvBits));
}

} // namespace sylvite::algorithm
