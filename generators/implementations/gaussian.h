// The blur that gaussian_blur and unsharp share.
#pragma once

#include "generators/implementations/implementation.h"
#include "runtime/catalogue/filter.h"
#include "schedules/cpu/banded_filter.h"

namespace sylvite::aot {

inline Weights gaussian_weights_of(Site &site) {
    Weights weights = gaussian_weights(site.real("sigma"), site.integer("radius"));
    // The description cuts the radius short of zero weights, unless sigma is a pipeline's param.
    weights.skips_zeros =
        site.inputs[0].type().is_float() && literal(site.integer("sigma_varies")) == 1;
    return weights;
}

inline Func gaussian_filter(Site &site, const Func &source) {
    const Weights weights = gaussian_weights_of(site);
    return separable_filter(source, weights, weights, site.pixel, site.is_on_device());
}

// Returns finish(the blur of the input), with loops of its own.
template <typename Finish>
Func with_banded_gaussian(Site &site, const Finish &finish) {
    const Weights weights = gaussian_weights_of(site);
    const BandedFilter s =
        banded_filter({site.inputs[0], site.pixel, site.integer("border")}, weights, weights);
    const Func result = finish(s.across);
    cpu::schedule_banded_filter(result, s, site.target);
    return result;
}

// `taps` counts those of both passes.
inline double banded_cost(ElementType type, int64_t taps) {
    return (2 + 0.09 * static_cast<double>(taps)) * (type == ElementType::f64 ? 2 : 1);
}

inline double banded_gaussian_cost(const CostedCall &call) {
    return banded_cost(call.input.type, 4 * gaussian_halo(call.input.type, call.arguments) + 2);
}

inline Implementation banded_gaussian(Body forward, const Variants &variants) {
    return {.name = "banded",
            .condition = {{"is_wide", 1}},
            .loops = Loops::own,
            .forward = forward,
            .cost = banded_gaussian_cost,
            .on_cpu = for_avx2(variants)};
}

} // namespace sylvite::aot
