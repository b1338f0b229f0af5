// The `alpha` argument of filters that mix neighbouring pixels.
#pragma once

#include "runtime/catalogue/description/image_type.h"

namespace sylvite {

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

// With alpha=true, `filter` becomes a plain call on floats between premultiply and unpremultiply.
Subgraph weighted_by_alpha(const Operator &filter, InputTypes inputs, const Arguments &arguments);

template <const Operator &(*filter)()>
Subgraph alpha_subgraph(InputTypes inputs, const Arguments &arguments) {
    return weighted_by_alpha(filter(), inputs, arguments);
}

inline Traits with_alpha(Traits traits, bool weighs) {
    if (weighs) {
        traits.flat = FlatUse::never;
        traits.gradient = Gradient::none;
    }
    return traits;
}

} // namespace sylvite
