// What the recipes of operators with an `alpha` argument share.
#pragma once

#include "generators/algorithms/alpha.h"
#include "generators/implementations/implementation.h"
#include "runtime/catalogue/description/alpha.h"

namespace sylvite::aot {

// filter(image) for the first input, as a Func of floats, with alpha weighting if it is asked for.
template <typename Filter>
Func with_premultiplied_alpha(Site &site, const Filter &filter) {
    const Image &image = site.inputs[0];
    if (site.form == VectorAxis::flat || literal(site.integer(kWeighsByAlpha)) != 1) {
        return filter(image);
    }
    return divided_by_alpha(filter(weighed_by_alpha(image)), image.channels);
}

// Puts a device's kernels for alpha=true in front. The CPU's are in runtime/dispatch/alpha.h.
inline Recipe with_alpha_kernels(Recipe recipe) {
    for (const Prebuilt &kernel : any_strides_of_samples()) {
        recipe.on_device.insert(recipe.on_device.begin(), kernel.with({{kWeighsByAlpha, 1}}));
    }
    return recipe;
}

} // namespace sylvite::aot
