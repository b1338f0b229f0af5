// What one call of an operator does to the meaning of a picture: its alpha channel, its white, its
// colour space and its density. The kernels know none of this. The programs that read and write
// image files follow it through a chain, in apps/picture.
#pragma once

#include "runtime/catalogue/description/parameter.h"

namespace sylvite {

// How the alpha channel must be treated for the result to look right.
enum class AlphaUse : uint8_t {
    channel,         // Like any other channel.
    weight,          // Colour is multiplied by it, both are filtered, and colour is divided again.
    kept,            // It stays as it is, and the operator works on colour alone.
    kept_as_weight,  // It stays, and a transparent neighbour counts as the centre pixel's colour.
    kept_over_white, // It stays, and the operator sees the picture laid over white.
    over_white,      // The operator sees the picture laid over white, and its result is opaque.
    ignored,         // The result is no picture of the same channels, and has no alpha.
};

// Where the values of the result come from.
enum class Samples : uint8_t {
    copied,    // Each pixel is one of the input's, so it may as well be an index into a palette.
    two_level, // An input of only black and white gives only black and white.
    binary,    // Any input gives only black and white.
    mixed,
};

// What is white in the result, if it is of floats. An integer type's white is its largest value.
enum class Range : uint8_t {
    kept,       // The result is in the input's units, whatever they are.
    relative,   // Likewise, but the operator takes a float's white to be 1.
    normalized, // The operator takes a float's white to be 1, and so does its result.
    stated,     // It is the effect's `white`.
};

enum class ColourSpace : uint8_t { kept, to_linear, from_linear, lost };

// Where the result's pixels lie on the input's grid.
struct PixelPlacement {
    bool has_moved = false; // Some pixel is no longer at the row and column that it had.
    bool is_transposed = false;
    double down = 1, across = 1; // The result's pixels to one of the input's, along its axes.
};

struct PictureEffect {
    AlphaUse alpha = AlphaUse::channel;
    Samples samples = Samples::mixed;
    Range range = Range::kept;
    ColourSpace colour = ColourSpace::kept;
    PixelPlacement placement{};
    double white = 1; // For Range::stated.
    double gain = 1;  // For AlphaUse::weight: what the operator makes of a flat image of ones.
    // An optional argument in the image's own units, and the share of white that it defaults to.
    std::string_view white_argument{};
    double white_share = 1;
};

struct PictureCall {
    const Arguments &arguments;
    double height, width; // Of the first input.
    double white;         // Of the first input if it is of floats, and otherwise 1.
};

using PictureRule = PictureEffect(const PictureCall &call);

// The rules that operators of several families share.
namespace picture {

// The result is numbers about the input, on a grid of its own: a cost volume, or a gradient.
inline PictureEffect derived(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::ignored,
            .range = Range::stated,
            .colour = ColourSpace::lost,
            .placement = {.has_moved = true}};
}

// Likewise, but each number belongs to the input's pixel at the same place.
inline PictureEffect measures_each_pixel(const PictureCall &call) {
    PictureEffect effect = derived(call);
    effect.placement = {};
    return effect;
}

inline PictureEffect moves_pixels(const PictureCall & /*call*/) {
    return {.samples = Samples::copied, .placement = {.has_moved = true}};
}

inline PictureEffect averages_neighbours(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::weight};
}

inline PictureEffect picks_a_neighbour(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::weight, .samples = Samples::two_level};
}

// A flat image gives zero, which would make an opaque picture invisible.
inline PictureEffect finds_edges(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::kept_over_white};
}

} // namespace picture
} // namespace sylvite
