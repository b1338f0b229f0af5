#include "schedules/cpu/correlation_lookup.h"
#include "generators/implementations/implementation.h"
#include "schedules/gpu/correlation_lookup.h"

namespace sylvite::aot {
namespace {

LookupWindows windows_of(Site &site, const Image &coords) {
    return {coords, site.integer("radius"), site.integer("levels"), site.inputs[0].channels};
}

Func looked_up(Site &site, const std::optional<Image> &upstream) {
    Lookup s = correlation_lookup(
        site.inputs[0], site.inputs[1], windows_of(site, site.inputs[2]),
        site.is_on_device() ? gpu::kLookupSlots : cpu::lanes_of(site.type, site.target), upstream);
    s.result = site.narrowed(s.result);
    if (site.is_on_device()) {
        gpu::schedule_lookup(s, site.knobs);
    } else {
        cpu::schedule_lookup(s, site.target);
    }
    return s.result;
}

Func map_gradient(Site &site, const Image &other, const Image &coords, bool for_b) {
    LookupGrad s = correlation_lookup_grad(
        other, site.upstream(), windows_of(site, coords), for_b,
        site.is_on_device() ? LookupGradForm{gpu::kLookupSlots, true} : LookupGradForm());
    s.result = site.narrowed(s.result);
    if (site.is_on_device()) {
        gpu::schedule_lookup_grad(s, site.knobs);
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

// Beside halves, the input `coords` is f32. As a half it could tell only a few places in a pixel.
Variants of_real_types(size_t coords) {
    const Variant usual = any_strides(std::vector(4, ElementType::f32)).with({}, TargetSet::common);
    return Variants{usual, any_strides(std::vector(4, ElementType::f64))} +
           either_half(usual, {coords});
}

} // namespace

Implementations implement::correlation_lookup() {
    return {{.name = "windows",
             .loops = Loops::own,
             .forward = forward,
             .adjoint = adjoint,
             .on_cpu = of_real_types(2),
             .on_device = of_real_types(2)}};
}

Implementations implement::correlation_lookup_grad() {
    const Variants variants =
        each_with(of_real_types(1), {{"wrt", 0}}) + each_with(of_real_types(1), {{"wrt", 1}});
    return {{.name = "windows",
             .loops = Loops::own,
             .forward = backward,
             .on_cpu = variants,
             .on_device = variants}};
}

} // namespace sylvite::aot
