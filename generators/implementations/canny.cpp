#include "schedules/cpu/canny.h"
#include "generators/implementations/implementation.h"
#include "schedules/gpu/canny.h"

namespace sylvite::aot {
namespace {

Func canny_edges(Site &site) {
    const CannyPeaks peaks =
        canny_peaks(site.inputs[0], {site.real("low"), site.real("high"), site.integer("aperture"),
                                     site.flag("l2_gradient")});
    const Hysteresis s = hysteresis(peaks.words, site.result.width, site.result.height);
    site.is_on_device() ? gpu::schedule_canny(peaks, s)
                        : cpu::schedule_canny(peaks, s, site.target);
    return s.result;
}

Variant giving_edges(Variant variant) {
    variant.tensors.push_back({ElementType::u8, Storage::planar, 1});
    return variant;
}

} // namespace

Implementations implement::canny() {
    using enum ElementType;
    Implementation pixels{.name = "pixels", .loops = Loops::own, .forward = canny_edges};
    for (const int channels : {1, 3}) {
        for (const int is_l2 : {0, 1}) {
            pixels.on_cpu.push_back(giving_edges(packed_pixels(u8, channels, 1))
                                        .with({{"aperture", 3}, {"l2_gradient", is_l2}}));
        }
    }
    const Variant planes{.vector_axis = VectorAxis::planes, .tensors = {{u8, Storage::planar}}};
    Variant on_device = any_strides({u8, u8});
    on_device.tensors.back().channels = 1;
    return {pixels,
            {.name = "planes",
             .loops = Loops::own,
             .forward = canny_edges,
             .on_cpu = {giving_edges(planes).with({{"aperture", 3}, {"l2_gradient", 0}}),
                        giving_edges(planes)},
             .on_device = {on_device}}};
}

} // namespace sylvite::aot
