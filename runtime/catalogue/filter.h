#pragma once

#include "runtime/base/element_type.h"
#include "runtime/catalogue/description/parameter.h"

namespace sylvite {

// The radius of gaussian_blur or unsharp, less the taps whose weights round to zero in `type`. They
// would add nothing but the spread of a NaN.
int64_t gaussian_halo(ElementType type, const Arguments &arguments);

} // namespace sylvite
