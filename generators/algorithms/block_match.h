// Block matching finds the offset at which a block of one image correlates best with another image.
#pragma once

#include "generators/algorithms/correlation.h"
#include "generators/algorithms/fold.h"

namespace sylvite::algorithm {

constexpr int kPatchChannels = 9;

// Returns each pixel's 3 x 3 patch of one channel, less its mean and at unit length. The dot
// product of two patches is their normalised cross-correlation, which is highest for equal ones.
// `source` must be safe to over-read.
inline Func patch_features(const Func &source, int channel) {
    const auto neighbour = [&](const Expr &index) {
        return source(x + index % 3 - 1, y + index / 3 - 1, channel, n) - source(x, y, channel, n);
    };
    Expr sum = 0.0F;
    Expr sum_of_squares = 0.0F;
    for (int i = 0; i < kPatchChannels; ++i) {
        sum += neighbour(i);
        sum_of_squares += neighbour(i) * neighbour(i);
    }
    // Patches with less contrast than rounding to 8 bits gives are shortened, and count for little.
    constexpr float kNoise = 1.0F / (255 * 255);
    const Expr length = sqrt(sum_of_squares - sum * sum / kPatchChannels + kNoise);
    return define("features",
                  (neighbour(clamp_within(c, kPatchChannels)) - sum / kPatchChannels) / length);
}

struct BlockMatch {
    Correlation core;
    Func down, score; // These sum over a block, and are indexed (x, y, dx, dy, n).
    RDom offsets;
    Func best;   // This holds the highest score, and its dx and dy.
    Func result; // Its channels are whole pixels to the right, and down.
};

inline BlockMatch block_match(const Image &a, const Image &b, const Expr &halo,
                              const Expr &radius) {
    const Sampling sampling{0, -halo, 1, 1, 1};
    BlockMatch s{
        correlation(a, b, {sampling, sampling, 1, kPatchChannels, 1.0F},
                    {.band_rows = 1, .most_channels = kPatchChannels, .dense = Dense::none})};
    const Taps taps{-radius, 2 * radius + 1};
    s.down = sum_of("block_down", {x, y, dx, dy, n}, taps, [&](const Expr &tap) -> Expr {
        return s.core.volume(x, y + tap, dx, dy, 0, 0, n);
    });
    s.score = sum_of("score", {x, y, dx, dy, n}, taps,
                     [&](const Expr &tap) -> Expr { return s.down(x + tap, y, dx, dy, n); });

    s.offsets = RDom(0, 2 * halo + 1, 0, 2 * halo + 1, "offsets");
    const Expr right = cast<float>(s.offsets.x - halo);
    const Expr below = cast<float>(s.offsets.y - halo);
    // The penalty just outweighs rounding, so that ties go to the shortest motion.
    const Expr penalty = (abs(right) + abs(below)) * (1e-6F * cast<float>(taps.count * taps.count));
    const Expr candidate = s.score(x, y, s.offsets.x, s.offsets.y, n) - penalty;
    s.best = Func("best");
    s.best(x, y, n) = Tuple(-1e30F, 0.0F, 0.0F);
    // This cannot use is_less: Halide 21 overlooks a tuple's reads of itself within an intrinsic.
    s.best(x, y, n) = select(s.best(x, y, n)[0] < candidate, Tuple(candidate, right, below),
                             Tuple(s.best(x, y, n)));
    s.result = define("match", select(c == 0, s.best(x, y, n)[1], s.best(x, y, n)[2]));
    return s;
}

} // namespace sylvite::algorithm
