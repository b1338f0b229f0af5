// What a filter reads outside the image.
#pragma once

#include "runtime/ops/description/parameter.h"

namespace sylvite {

enum class Border : uint8_t { constant, replicate, reflect, wrap };

inline Parameter border_parameter() {
    static const Choices borders{"border", {"constant", "replicate", "reflect", "wrap"}};
    return Parameter::choice("border", borders,
                             "Outside the image: zeros, the edge pixel, a mirror that does not "
                             "repeat the edge pixel, or the far side.")
        .defaults_to("reflect");
}

inline Border border_of(const Arguments &arguments) {
    return static_cast<Border>(arguments.integer("border"));
}

} // namespace sylvite
