#pragma once

#include "runtime/catalogue/description/parameter.h"

namespace sylvite {

inline Parameter kept_alpha() {
    return Parameter::flag("alpha", false, "The last channel is alpha, and is left as it is.");
}

} // namespace sylvite
