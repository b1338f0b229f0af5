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

inline Func yuv_to_rgb(const Yuv &samples, const Expr &is_bt709, const Expr &is_full) {
    const Expr red = select(is_bt709, 0.2126F, 0.299F);
    const Expr blue = select(is_bt709, 0.0722F, 0.114F);
    const Expr luma = max(cast<float>(samples.y) - select(is_full, 0.0F, 16.0F), 0) *
                      select(is_full, 1.0F, 255.0F / 219);
    const Expr gain = 2 * select(is_full, 1.0F, 255.0F / 224);
    const Expr u = cast<float>(samples.u) - 128;
    const Expr v = cast<float>(samples.v) - 128;
    const Expr green = 1 - red - blue;
    const Expr tint =
        select(c == 0, v * (gain * (1 - red)), c == 1,
               u * (gain * (blue - 1) * blue / green) + v * (gain * (red - 1) * red / green),
               u * (gain * (1 - blue)));
    return define("rgb", rounded(Halide::UInt(8), luma + tint));
}

} // namespace sylvite::algorithm
