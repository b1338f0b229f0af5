#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

PictureEffect gray_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::over_white, .samples = Samples::two_level};
}

} // namespace

const Operator &describe::gray() {
    using enum ElementType;
    static const Operator description{
        .name = "gray",
        .summary = "The brightness of each pixel, as one channel.",
        .details =
            "0.299 R + 0.587 G + 0.114 B (BT.601). Grey passes through, and alpha is dropped.",
        .inputs = {{"x", "Grey or RGB, with or without alpha.", {u8, u16, f32, f64}}},
        .outputs = {{"y", "One channel of the same type."}},
        .parameters = {layout_parameter()},
        .picture = gray_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = picture_type(inputs[0], "x", layout_of(arguments));
                image.c = 1;
                return OutputTypes{image.tensor()};
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                const Size channels = image_type(inputs[0], "x", layout_of(arguments)).c;
                return Traits{.flat = FlatUse::never,
                              .gradient = Gradient::linear,
                              .derived = {{"is_colour", is_less(2, channels)}}};
            }};
    return description;
}

} // namespace sylvite
