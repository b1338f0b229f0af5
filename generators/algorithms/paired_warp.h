// This is warp.h's bilinear warp for bytes. It loads each row's two neighbours together, as a word
// or two.
//
// It reads the 2 x 2 pixels within the image that are nearest to a position, and gives each the
// weight max(1 - |dx|, 0) * max(1 - |dy|, 0). Towards a constant border the weights fall to
// nothing, and the constant takes the rest.
#pragma once

#include "generators/algorithms/warp.h"

namespace sylvite::algorithm {

struct PairedWarp {
    Expr is_plain; // The position is neither reflected nor rounded.
    // This holds the first column and row of the four pixels, and then the position from there.
    Func places;
    Func words;
    Func result;
};

// `image` is at least 2 x 2, and has a literal number of channels. The border does not wrap.
inline PairedWarp paired_warp(const Image &image, const std::array<Expr, 2> &position,
                              const Expr &border, const Expr &is_nearest, const Expr &outside) {
    const int channels = static_cast<int>(literal(image.channels).value_or(1));
    const Expr reflects = is_border(border, Border::reflect);
    PairedWarp s{!reflects && !is_nearest, Func("places"), Func("words")};
    const auto along = [&](const Expr &given, const Expr &size) {
        const Expr last = cast<float>(size - 1);
        const Expr moved = select(is_nearest, floor(given + 0.5F), given);
        const Expr folded =
            select(reflects, abs(moved - 2 * last * round(moved / (2 * last))), moved);
        const Expr own = select(s.is_plain, given, folded);
        const Expr margin = select(is_border(border, Border::constant), 1.0F, 0.0F);
        const Expr raised = choose(is_less(-margin, own), own, -margin);
        const Expr near = choose(is_less(raised, last + margin), raised, last + margin);
        const Expr first = clamp(cast<int>(near), 0, size - 2);
        return std::pair(first, near - cast<float>(first));
    };
    const auto [column, right] = along(position[0], image.width);
    const auto [row, below] = along(position[1], image.height);
    s.places(x, y, n) = Tuple(as_stored_index(column), as_stored_index(row), right, below);
    const Tuple place = s.places(x, y, n);
    const auto first = [&](int axis, const Expr &size) {
        return stored_index(place[axis], size - 2);
    };

    const int word_bytes = std::min(2 * channels, 4);
    const std::vector<int> starts =
        channels <= 2 ? std::vector{0} : std::vector{0, 2 * channels - word_bytes};
    std::vector<Expr> words;
    for (int line = 0; line < 2; ++line) {
        for (const int start : starts) {
            std::vector<Expr> bytes;
            for (int i = start; i < start + word_bytes; ++i) {
                bytes.push_back(image.at(first(0, image.width) + i / channels,
                                         first(1, image.height) + line, i % channels, n));
            }
            words.push_back(cast<uint32_t>(concat_bits(bytes)));
        }
    }
    s.words(x, y, n) = Tuple(words);

    const auto weight = [&](int axis, int tap) { return max(1 - abs(place[2 + axis] - tap), 0); };
    const int last_word = static_cast<int>(starts.size()) - 1;
    std::vector<Expr> results;
    for (int channel = 0; channel < channels; ++channel) {
        Expr sum = cast<float>(outside) *
                   (1 - (weight(0, 0) + weight(0, 1)) * (weight(1, 0) + weight(1, 1)));
        for (int tap = 0; tap < 4; ++tap) {
            const int word = tap % 2 * last_word;
            const int byte = tap % 2 * channels + channel - starts[word];
            const Expr sample =
                (s.words(x, y, n)[tap / 2 * (last_word + 1) + word] >> 8 * byte) & 255;
            sum += cast<float>(cast<int>(sample)) * (weight(0, tap % 2) * weight(1, tap / 2));
        }
        results.push_back(rounded(image.type(), sum));
    }
    s.result = define("warped", mux(c, results));
    return s;
}

} // namespace sylvite::algorithm
