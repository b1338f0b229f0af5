// What a filter reads outside the image.
#pragma once

#include "runtime/catalogue/description/parameter.h"
#include "runtime/catalogue/description/traits.h"

namespace sylvite {

enum class Border : uint8_t { constant, replicate, reflect, wrap };

inline Parameter border_parameter(std::string_view fallback = "reflect") {
    static const Choices borders{"border", {"constant", "replicate", "reflect", "wrap"}};
    return Parameter::choice("border", borders,
                             "Outside the image: a constant (zero for a filter), the edge pixel, a "
                             "mirror that does not "
                             "repeat the edge pixel, or the far side.")
        .defaults_to(fallback);
}

inline Border border_of(const Arguments &arguments) {
    return static_cast<Border>(arguments.integer("border"));
}

// The footprint of a filter with a `border` argument. One that wraps reads the image's far side.
inline Footprint bordered(Footprint footprint, const Arguments &arguments) {
    if (border_of(arguments) == Border::wrap) {
        footprint.access = Access::distant;
        footprint.rows.kind = footprint.columns.kind = AxisFootprint::Kind::wrapped_window;
    }
    return footprint;
}

} // namespace sylvite
