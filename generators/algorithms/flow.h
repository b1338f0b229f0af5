// Optical flow is found coarse to fine: blocks are matched at half size, and the match is refined
// by the method of Lucas and Kanade. The two frames travel as the channels of one image.
#pragma once

#include "generators/algorithms/block_match.h"
#include "generators/algorithms/box.h"
#include "generators/algorithms/gray.h"

namespace sylvite::algorithm {

// Returns a picture's brightness, from 0 to 1.
inline Expr brightness_of(const Image &picture) {
    const Image anywhere = overreadable(picture, Dense::none);
    Expr sum = 0.0F;
    for (int channel = 0; channel < 3; ++channel) {
        sum += static_cast<float>(kLumaWeights.at(channel)) *
               cast<float>(anywhere.at(x, y, select(picture.channels < 3, 0, channel), n));
    }
    return sum / cast<float>(white(picture.type()));
}

inline Func halved(const Func &source) {
    const auto blend = [](const auto &at) {
        return (at(-2) + at(3) + 5 * (at(-1) + at(2)) + 10 * (at(0) + at(1))) / 32;
    };
    const Func down =
        define("half_down", blend([&](int tap) -> Expr { return source(x, 2 * y + tap, c, n); }));
    return define("half", blend([&](int tap) -> Expr { return down(2 * x + tap, y, c, n); }));
}

inline Func window_mean(const Expr &value, int radius) {
    const int side = 2 * radius + 1;
    const Func sum = box_sum(define("term", value), {-radius, side}, 1);
    return define("mean", sum(x, y, c, n) / static_cast<float>(side * side));
}

// Returns an image's detail at unit contrast, which a change of light leaves alone.
inline Func texture_of(const Func &source) {
    constexpr float kNoise = 3e-5F;
    const Func detail =
        define("detail", source(x, y, c, n) - window_mean(source(x, y, c, n), 2)(x, y, c, n));
    const Expr here = detail(x, y, c, n);
    return define("texture", here / sqrt(window_mean(here * here, 2)(x, y, c, n) + kNoise));
}

// Takes one Lucas-Kanade step: a least-squares fit of the motion over a window, with each pixel
// linearised about its own prior motion.
inline Func refined(const Image &textures, const Func &prior, const Expr &limit) {
    const Expr u = prior(x, y, 0, n);
    const Expr v = prior(x, y, 1, n);
    const auto along = [](const Expr &shift, const auto &at) {
        const Expr whole = cast<int>(floor(shift));
        return at(whole) + (shift - floor(shift)) * (at(whole + 1) - at(whole));
    };
    const Func warped = define("warped", along(v, [&](const Expr &down) {
                                   return along(u, [&](const Expr &right) -> Expr {
                                       return textures.at(x + right, y + down, 1, n);
                                   });
                               }));
    const Func sum = define("both_frames", textures.at(x, y, 0, n) + warped(x, y, 0, n));
    // A central difference falls short of the slope of such fine detail.
    constexpr float kSlopeGain = 1.25F / 4;
    const Expr gx = kSlopeGain * (sum(x + 1, y, 0, n) - sum(x - 1, y, 0, n));
    const Expr gy = kSlopeGain * (sum(x, y + 1, 0, n) - sum(x, y - 1, 0, n));
    const Expr error = 2 * textures.at(x, y, 0, n) - sum(x, y, 0, n);
    // Pixels that match badly, or have left the frame, have little or no say.
    const auto stays = [](const Expr &position, const Expr &shift, const Expr &size) {
        const Expr moved = cast<float>(position) + shift + 0.5F;
        return is_within(position, size) && moved >= 0 && moved <= cast<float>(size);
    };
    const Expr weight = select(stays(x, u, textures.width) && stays(y, v, textures.height),
                               1 / (1 + error * error), 0.0F);
    const Expr target = error + gx * u + gy * v;
    // Where there is no detail, this pulls towards the window's mean motion.
    constexpr float kSmoothness = 0.02F;
    const auto mean = [](const Expr &value) -> Expr { return window_mean(value, 3)(x, y, 0, n); };
    const Expr xx = mean(weight * gx * gx) + kSmoothness;
    const Expr xy = mean(weight * gx * gy);
    const Expr yy = mean(weight * gy * gy) + kSmoothness;
    const Expr bx = mean(weight * gx * target + kSmoothness * u);
    const Expr by = mean(weight * gy * target + kSmoothness * v);
    const Expr motion = select(c == 0, yy * bx - xy * by, xx * by - xy * bx) / (xx * yy - xy * xy);
    return define("refined", clamp(choose(is_not_number(motion), 0.0F, motion), -limit, limit));
}

struct Flow {
    struct Step {
        StagedOutput kept;
        Expr width;
        int channels;
        bool mixes_channels;
    };

    std::vector<Step> steps; // These are in the order in which they run. The last gives the result.
    BlockMatch match;
};

inline Flow flow(const Image &a, const Image &b, const Expr &halo, const Expr &radius) {
    Flow s;
    const auto keep = [&](const Image &size, const Func &values, bool mixes_channels = true) {
        s.steps.push_back({StagedOutput(values), size.width,
                           static_cast<int>(*literal(size.channels)), mixes_channels});
        return overreadable(size.with(s.steps.back().kept.result), Dense::none);
    };
    const Image full{{}, a.width, a.height, 2, a.batch};
    const Image half{{}, (a.width + 1) / 2, (a.height + 1) / 2, 2, a.batch};
    const Image frames =
        keep(full, define("frames", select(c == 0, brightness_of(a), brightness_of(b))));
    const Image small = keep(half, halved(frames.at), false);

    const Image patches{{}, half.width, half.height, kPatchChannels, a.batch};
    const Image from = keep(patches, patch_features(small.at, 0));
    s.match = block_match(from, keep(patches, patch_features(small.at, 1)), (halo + 1) / 2, radius);

    const Expr limit = cast<float>(halo);
    const Image coarse =
        keep(half, refined(keep(half, texture_of(small.at), false),
                           overreadable(half.with(s.match.result), Dense::none).at, limit / 2));
    const Image textures = keep(full, texture_of(frames.at), false);
    const Func enlarged = define("enlarged", 2 * coarse.at(x / 2, y / 2, c, n));
    keep(full, refined(textures, keep(full, refined(textures, enlarged, limit)).at, limit));
    return s;
}

} // namespace sylvite::algorithm
