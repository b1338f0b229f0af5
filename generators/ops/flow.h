// Block matching on the correlation core.
#pragma once

#include "generators/ops/correlation.h"
#include "generators/ops/fold.h"
#include "generators/ops/gray.h"

namespace sylvite::algorithm {

struct FlowFeatures {
    Func brightness; // From 0 to 1, with the edge replicated.
    Func contrast;   // The mean of each 3 x 3 patch, and the factor that gives it unit length.
    Image features;
};

// Nine channels: a 3 x 3 patch less its mean, at unit length. The dot product of two is their
// normalised cross-correlation, which is highest for equal patches.
inline FlowFeatures flow_features(const std::string &name, const Image &picture) {
    FlowFeatures s{Func(name + "_brightness"), Func(name + "_contrast")};
    const Expr column = clamp_within(likely(x), picture.width);
    const Expr row = clamp_within(y, picture.height);
    Expr brightness = 0.0F;
    for (int channel = 0; channel < 3; ++channel) {
        brightness +=
            static_cast<float>(kLumaWeights.at(channel)) *
            cast<float>(picture.at(column, row, select(picture.channels < 3, 0, channel), n));
    }
    s.brightness(x, y, n) = brightness / cast<float>(white(picture.type()));
    const auto neighbour = [&](const Expr &index) {
        return s.brightness(x + index % 3 - 1, y + index / 3 - 1, n) - s.brightness(x, y, n);
    };
    Expr sum = 0.0F;
    Expr sum_of_squares = 0.0F;
    for (int i = 0; i < 9; ++i) {
        sum += neighbour(i);
        sum_of_squares += neighbour(i) * neighbour(i);
    }
    // Patches with less contrast than rounding to 8 bits gives are shortened, and count for little.
    constexpr float kNoise = 1.0F / (255 * 255);
    s.contrast(x, y, n) = Tuple(sum / 9, 1 / sqrt(sum_of_squares - sum * sum / 9 + kNoise));
    const Func features = define(name + "_features",
                                 (neighbour(c) - s.contrast(x, y, n)[0]) * s.contrast(x, y, n)[1]);
    s.features = {features, picture.width, picture.height, 9, picture.batch};
    return s;
}

struct Flow {
    FlowFeatures a, b;
    Correlation match;
    Func down, score; // Block sums: (x, y, dx, dy, n).
    RDom offsets;
    Func best; // The highest score, and its dx and dy.
    Func result;
};

inline Flow flow(const Image &a, const Image &b, const Expr &reach, const Expr &radius) {
    Flow s{flow_features("a", a), flow_features("b", b)};
    // One more offset on each side, so that every candidate has neighbours to be refined by.
    const Sampling sampling{0, -reach - 1, 1, 1, 1};
    s.match = correlation(s.a.features, s.b.features, {sampling, sampling, 1, 9, 1.0F},
                          {.band_rows = 1, .most_channels = 9, .dense = Dense::none});
    const Taps taps{-radius, 2 * radius + 1};
    s.down = sum_of("block_down", {x, y, dx, dy, n}, taps, [&](const Expr &tap) -> Expr {
        return s.match.volume(x, y + tap, dx, dy, 0, 0, n);
    });
    s.score = sum_of("score", {x, y, dx, dy, n}, taps,
                     [&](const Expr &tap) -> Expr { return s.down(x + tap, y, dx, dy, n); });

    const auto motion = [&](const Expr &offset) { return cast<float>(offset - reach - 1); };
    s.offsets = RDom(1, 2 * reach + 1, 1, 2 * reach + 1, "offsets");
    // Just enough to outweigh rounding, so that ties go to the shortest motion.
    const Expr penalty = (abs(motion(s.offsets.x)) + abs(motion(s.offsets.y))) *
                         (1e-6F * cast<float>(taps.count * taps.count));
    const Expr candidate = s.score(x, y, s.offsets.x, s.offsets.y, n) - penalty;
    s.best = Func("best");
    s.best(x, y, n) = Tuple(-1e30F, reach + 1, reach + 1);
    // Not is_less: Halide 21 overlooks a tuple's reads of itself within an intrinsic.
    s.best(x, y, n) = select(s.best(x, y, n)[0] < candidate,
                             Tuple(candidate, s.offsets.x, s.offsets.y), Tuple(s.best(x, y, n)));

    // The top of the parabola through the best score and its neighbours along axis c.
    const auto chosen = [&](int axis) {
        return clamp(s.best(x, y, n)[1 + axis], 1, 2 * reach + 1);
    };
    const auto score_at = [&](int step) -> Expr {
        return s.score(x, y, chosen(0) + select(c == 0, step, 0),
                       chosen(1) + select(c == 0, 0, step), n);
    };
    const Expr bend = 2 * score_at(0) - score_at(-1) - score_at(1);
    const Expr fraction = clamp((score_at(1) - score_at(-1)) / (2 * bend), -0.5F, 0.5F);
    s.result = define("flow", motion(select(c == 0, chosen(0), chosen(1))) +
                                  choose(is_less(1e-4F, bend), fraction, 0.0F));
    return s;
}

} // namespace sylvite::algorithm
