// The `alpha` argument of filters that mix neighbouring pixels.
#pragma once

#include "runtime/catalogue/description/image_type.h"

namespace sylvite {

// A measure: 1 or 0.
constexpr std::string_view kWeighsByAlpha = "weighs_by_alpha";

// Between the steps of a weighted filter, it marks pixels that are padding.
constexpr double kPaddingMark = -0x1p127;

inline Parameter alpha_parameter() {
    return Parameter::flag("alpha", false,
                           "The last of 2 or 4 channels is alpha, and weights the colour, so that "
                           "what is transparent does not tint its neighbours. Colour is not "
                           "premultiplied, before or after. It has no gradient.");
}

inline void require_alpha_channel(const ImageType &image, const Arguments &arguments) {
    if (arguments.flag("alpha")) {
        require(image.c == 2 || image.c == 4, "x is {}, but alpha=true needs 2 or 4 channels",
                image.tensor());
    }
}

inline OutputTypes same_images_with_alpha(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    require_alpha_channel(image, arguments);
    return {image.tensor()};
}

inline Traits with_alpha(Traits traits, bool weighs) {
    traits.derived.push_back({kWeighsByAlpha, weighs ? 1 : 0});
    if (weighs) {
        traits.flat = FlatUse::never;
        traits.gradient = Gradient::none;
    }
    return traits;
}

} // namespace sylvite
