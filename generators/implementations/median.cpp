#include "generators/implementations/implementation.h"
#include "schedules/cpu/wide_median.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

Func median_of(Site &site) {
    const Image &image = site.inputs[0];
    const Expr radius = site.integer("radius");
    const int known = static_cast<int>(literal(radius).value_or(-1));
    if (known == 0) {
        return site.finish(image.here()); // It is fused as pointwise work, so it may have no loops.
    }
    const Func keys = with_border(image.with(define("key", sort_key(image.here()))),
                                  site.edges(radius), sort_key(constant(site.type, 0)));
    const Type count = Halide::UInt(
        std::max(site.type.bits(), literal(site.integer("counts_in_bytes")) == 1 ? 8 : 16));
    const Func middle = known == 1 || known == 2
                            ? median_by_sorting(keys, known, site.pixel)
                            : median_by_counting(keys, radius, site.pixel, count);
    return site.finish(from_sort_key(site.type, middle(x, y, c, n)));
}

Func median_by_histograms(Site &site) {
    const Image &image = site.inputs[0];
    const Expr radius = max(site.integer("radius"), 0);
    const WideMedian s =
        wide_median(image, radius, site.integer("border"), cpu::wide_median_tiling(image, radius));
    cpu::schedule_wide_median(s, site.target);
    return s.result;
}

double histograms_cost(const CostedCall &call) {
    return call.input.type == u8 ? 70 : 150 + 12 * call.arguments.real("radius");
}

} // namespace

Implementations implement::median() {
    Implementation histograms{.name = "histograms",
                              .condition = {{"has_wide_window", 1}},
                              .loops = Loops::own,
                              .forward = median_by_histograms,
                              .cost = histograms_cost};
    Implementation stencil{
        .name = "stencil",
        .forward = median_of,
        .on_device = aligned_stencils(
            u8, u8, {{"radius", 1}, {"border", static_cast<int>(Border::replicate)}})};
    for (const ElementType type : {u8, u16, f32}) {
        histograms.on_cpu.push_back(any_planes({type, type}));
        const Variant general = flat_rows(type, type);
        // Every window of bytes that is left to this implementation can be counted in bytes.
        stencil.on_cpu.insert(stencil.on_cpu.end(),
                              {general.with({{"radius", 1}}), general.with({{"radius", 2}}),
                               type == u8
                                   ? general.with({{"counts_in_bytes", 1}}, TargetSet::common)
                                   : general.with({}, TargetSet::general)});
        stencil.on_device.insert(
            stencil.on_device.end(),
            {any_strides({type, type}).with({{"radius", 1}}), any_strides({type, type})});
    }
    return {histograms, stencil};
}

} // namespace sylvite::aot
