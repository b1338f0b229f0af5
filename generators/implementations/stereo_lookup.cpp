#include "schedules/cpu/stereo_lookup.h"
#include "generators/implementations/implementation.h"
#include "schedules/gpu/stereo_lookup.h"

namespace sylvite::aot {
namespace {

StereoWindows stereo_windows(Site &site, const Expr &costs) {
    return {site.inputs[1], site.integer("radius"), site.integer("levels"), costs};
}

Func sampled(Site &site, const std::optional<Image> &upstream) {
    const Image &volume = site.inputs[0];
    StereoLookup s = stereo_lookup(volume, stereo_windows(site, volume.channels), upstream);
    s.result = site.narrowed(s.result);
    if (site.is_on_device()) {
        gpu::schedule_stereo_lookup(s);
    } else {
        cpu::schedule_stereo_lookup(s);
    }
    return s.result;
}

Func volume_gradient(Site &site) {
    const StereoWindows windows = stereo_windows(site, site.result.channels);
    if (site.is_on_device()) {
        const Func result = site.narrowed(gathered_stereo_grad(site.upstream(), windows));
        gpu::thread_for_each_channel(result);
        return result;
    }
    ScatteredStereoGrad s = scattered_stereo_grad(site.upstream(), windows);
    s.result = site.narrowed(s.result);
    cpu::schedule_stereo_lookup_grad(s);
    return s.result;
}

// Beside halves, the coordinates are f32.
Implementation stereo_implementation(Body forward, Body adjoint, size_t tensors) {
    const Variant usual = any_strides(std::vector(tensors, ElementType::f32));
    const Variants reals{usual, any_strides(std::vector(tensors, ElementType::f64))};
    return {.name = "windows",
            .loops = Loops::own,
            .forward = forward,
            .adjoint = adjoint,
            .on_cpu = reals + for_avx2(either_half(usual, {1})),
            .on_device = reals + either_half(usual, {1})};
}

} // namespace

Implementations implement::stereo_lookup() {
    const auto forward = [](Site &site) { return sampled(site, {}); };
    // This is for the coordinates. For the volume, a pipeline calls stereo_lookup_grad.
    const auto adjoint = [](Site &site) { return sampled(site, site.upstream()); };
    return {stereo_implementation(forward, adjoint, 3)};
}

Implementations implement::stereo_lookup_grad() {
    return {stereo_implementation(volume_gradient, nullptr, 4)};
}

} // namespace sylvite::aot
