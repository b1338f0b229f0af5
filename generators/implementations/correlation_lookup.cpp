#include "schedules/cpu/correlation_lookup.h"
#include "generators/implementations/implementation.h"
#include "schedules/gpu/correlation_lookup.h"

namespace sylvite::aot {
namespace {

LookupWindows windows_of(Site &site, const Image &coords) {
    return {coords, site.integer("radius"), site.integer("levels"), site.inputs[0].channels};
}

Func looked_up(Site &site, const std::optional<Image> &upstream) {
    const Lookup s = correlation_lookup(
        site.inputs[0], site.inputs[1], windows_of(site, site.inputs[2]),
        site.is_on_device() ? 1 : cpu::lanes_of(site.type, site.target), upstream);
    if (site.is_on_device()) {
        gpu::schedule_lookup(s);
    } else {
        cpu::schedule_lookup(s, site.target);
    }
    return s.result;
}

Func map_gradient(Site &site, const Image &other, const Image &coords, bool for_b) {
    const LookupGrad s =
        correlation_lookup_grad(other, site.upstream(), windows_of(site, coords), for_b);
    if (site.is_on_device()) {
        gpu::schedule_lookup_grad(s, for_b);
    } else {
        cpu::schedule_lookup_grad(s, for_b, site.target);
    }
    return s.result;
}

Func forward(Site &site) {
    return looked_up(site, {});
}

Func adjoint(Site &site) {
    return site.port == 2
               ? looked_up(site, site.upstream())
               : map_gradient(site, site.inputs[1 - site.port], site.inputs[2], site.port == 1);
}

Func backward(Site &site) {
    return map_gradient(site, site.inputs[0], site.inputs[1], literal(site.integer("wrt")) == 1);
}

void add_kernels(Recipe &recipe, const std::vector<FoldedValue> &folded) {
    for (const ElementType type : kRealTypes) {
        Prebuilt kernel = any_strides(std::vector(4, type));
        kernel.access = Access::whole;
        kernel =
            kernel.with(folded, type == ElementType::f32 ? TargetSet::common : TargetSet::general);
        recipe.prebuilt.push_back(kernel);
        recipe.on_device.push_back(kernel);
    }
}

} // namespace

Recipe recipe::correlation_lookup() {
    Recipe recipe{forward, adjoint};
    add_kernels(recipe, {});
    return recipe;
}

Recipe recipe::correlation_lookup_grad() {
    Recipe recipe{backward};
    add_kernels(recipe, {{"wrt", 0}});
    add_kernels(recipe, {{"wrt", 1}});
    return recipe;
}

} // namespace sylvite::aot
