// What a tensor means as a picture. A decoder says so for its file, each operator's PictureEffect
// carries it to the result, and an encoder stores what is left.
#pragma once

#include "runtime/catalogue/description/picture_effect.h"
#include "runtime/catalogue/description/tensor_type.h"

#include <optional>

namespace sylvite {

// The first channels are colour. Any others but alpha are bands of data, such as infrared.
struct Bands {
    int64_t colours; // 1 or 3; or 0 where every channel is a measurement.
    std::optional<int64_t> alpha{};

    // Grey, grey and alpha, RGB or RGBA.
    static Bands usual(int64_t channels) {
        return {channels < 3 ? 1 : 3,
                channels == 2 || channels == 4 ? std::optional(channels - 1) : std::nullopt};
    }
};

// Pixels to the inch. Without the unit, only the ratio counts, which gives the pixels' shape.
struct Density {
    double down, across;
    bool is_per_inch = true;

    // None for figures that say nothing.
    static std::optional<Density> of(double down, double across, double units_per_inch);
};

struct Meaning {
    // None for an array, whose channels the operators treat alike. One that is written as a
    // picture has the usual bands.
    std::optional<Bands> bands{};
    double white = 1; // An opaque pixel's alpha has this value too.
    // The integers in which floats are written to a format that has none.
    ElementType depth = ElementType::u8;
    // Whether the floats are only the way through linear light, and so not what was asked for.
    bool has_passing_floats = false;

    std::string profile{}; // ICC. Without one, colours are sRGB.
    int linear_steps = 0;  // How often it was decoded to linear light, less how often encoded.
    bool has_colour_space = true;
    std::optional<Density> density{};

    bool has_moved = false;    // Since it was read, as in Placement.
    bool is_copy = true;       // Every pixel is one that was read.
    bool is_two_level = false; // Every sample is black or white.

    // Of a tensor that has just been read.
    static Meaning of(ElementType type, std::optional<Bands> bands = {});

    // Whether its colours are still those of the file, as `profile` describes them.
    [[nodiscard]] bool keeps_colour_space() const { return has_colour_space && linear_steps == 0; }
    // PictureCall's white.
    [[nodiscard]] double float_white(ElementType type) const;

    [[nodiscard]] Meaning placed(const PixelPlacement &placement) const;
    // Of the result of a call on this picture. It is given the channels of both too.
    [[nodiscard]] Meaning after(const PictureEffect &effect, ElementType input, ElementType result,
                                int64_t input_channels, int64_t result_channels) const;
};

} // namespace sylvite
