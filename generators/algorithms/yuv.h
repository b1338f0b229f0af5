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

// The sums have 20 fractional bits, which makes them as precise as f32 in half the instructions.
inline Func yuv_to_rgb(const Yuv &samples, const Expr &is_bt709, const Expr &is_full) {
    constexpr int kBits = 20;
    const auto fixed = [](const Expr &weight) { return round(weight * (1 << kBits)); };
    const Expr red = select(is_bt709, Expr(0.2126), Expr(0.299));
    const Expr blue = select(is_bt709, Expr(0.0722), Expr(0.114));
    const Expr green = 1 - red - blue;
    const Expr luma = cast<int>(saturating_sub(samples.y, cast<uint8_t>(select(is_full, 0, 16)))) *
                      cast<int>(fixed(select(is_full, Expr(1.0), Expr(255.0 / 219))));
    const Expr gain = 2 * select(is_full, Expr(1.0), Expr(255.0 / 224));
    // The offset centres the chroma, and adds the half that rounds.
    const auto tint = [&](const Expr &of_u, const Expr &of_v) {
        const Expr u = fixed(gain * of_u);
        const Expr v = fixed(gain * of_v);
        return cast<int>(samples.u) * cast<int>(u) + cast<int>(samples.v) * cast<int>(v) +
               cast<int>((1 << (kBits - 1)) - 128 * (u + v));
    };
    const Expr colour =
        select(c == 0, tint(0, 1 - red), c == 1,
               tint((blue - 1) * blue / green, (red - 1) * red / green), tint(1 - blue, 0));
    return define("rgb", Halide::saturating_cast<uint8_t>((luma + colour) >> kBits));
}

} // namespace sylvite::algorithm
