// A recipe as a kernel that takes its arguments at run time.
#pragma once

#include "generators/aot/recipe.h"

namespace sylvite::aot {

// Returns the scalars that it takes, in order.
std::vector<NamedScalar> define_prebuilt(Signature &signature, const Recipe &recipe,
                                         const Prebuilt &kernel, const Halide::Target &target);

} // namespace sylvite::aot
