// The blur that gaussian_blur and unsharp share.
#pragma once

#include "generators/algorithms/convolve.h"
#include "generators/implementations/implementation.h"

namespace sylvite::aot {

inline Func gaussian_filter(Site &site, const Func &source) {
    Weights weights = gaussian_weights(site.real("sigma"), site.integer("radius"));
    // The description cuts the radius short of zero weights, unless sigma is a pipeline's param.
    weights.skips_zeros =
        site.inputs[0].type().is_float() && literal(site.integer("sigma_varies")) == 1;
    return separable_filter(source, weights, weights, site.pixel, site.is_on_device());
}

} // namespace sylvite::aot
