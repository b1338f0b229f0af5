#include "schedules/cpu/integral.h"
#include "generators/algorithms/arithmetic.h"
#include "generators/implementations/implementation.h"
#include "runtime/catalogue/integral.h"
#include "schedules/gpu/integral.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

Dense dense_of(const Site &site) {
    return site.is_on_device() ? Dense::none : Dense::x;
}

Func scheduled(const IntegralProblem &problem, Site &site) {
    if (site.is_on_device()) {
        const TiledIntegral s = tiled_sums(problem);
        gpu::schedule_integral(s, !site.is_planar);
        return s.result;
    }
    GroupKnobs &knobs = site.knobs;
    fill_in(knobs, cpu::usual_integral_knobs());
    if (problem.shape.direction == Direction::forward) {
        fill_in(knobs, {.prefetch = 2048});
        // The hardware keeps up with bytes, which are a small part of the traffic.
        const bool reads_bytes = site.inputs[0].type().bytes() == 1;
        site.streaming = {.reads = reads_bytes ? 0 : knobs.prefetch,
                          .writes = knobs.prefetch,
                          .has_one_front = true};
    } else {
        // It goes up the image.
        fill_in(knobs, {.prefetch_rows = 1});
        site.streaming = {.rows = -knobs.prefetch_rows, .has_one_front = true};
    }
    const Integral s = banded_sums(problem, knobs.tile_height);
    cpu::schedule_integral(s, knobs, site.target);
    return s.result.at;
}

Func sums(Site &site, int shift, const Expr &squared) {
    return scheduled(
        integral_image(site.inputs[0], site.pixel, shift, site.type, squared, dense_of(site)),
        site);
}

Func backward(Site &site) {
    Func spread = scheduled(integral_image_grad(site.upstream(), site.pixel, dense_of(site)), site);
    if (site.inputs.size() == 1) {
        return spread;
    }
    spread.compute_root();
    const auto product = [&](const Image &image, const Image &total) {
        return site.finish(multiply_no_nan(total.here(), 2 * cast(spread.type(), image.here())));
    };
    if (site.is_on_device()) {
        return site.tiled(product(overreadable(site.inputs[0], Dense::none),
                                  overreadable(site.result.with(spread), Dense::none)));
    }
    Func result = product(site.inputs[0], site.result.with(spread));
    cpu::schedule_rows(result, site.result.width, site.result.height,
                       cpu::lanes_of(site.type, site.target));
    return result;
}

Variant on_cpu(ElementType from, ElementType to) {
    return flat_rows(from, to).with({}, size_of(to) == 4 ? TargetSet::common : TargetSet::general);
}

} // namespace

Implementations implement::integral_image() {
    Implementation scan{
        .name = "scan",
        .loops = Loops::own,
        .forward = [](Site &site) { return sums(site, 1, site.flag("squared")); },
        .adjoint = backward,
        .on_device = {any_strides({u8, i32}).interleaved(), any_strides({f32, f32}).interleaved()}};
    for (const auto &[from, to] : kIntegralTypes) {
        scan.on_cpu.push_back(on_cpu(from, to));
        scan.on_device.push_back(any_strides({from, to}));
    }
    return {scan};
}

Implementations implement::integral_image_grad() {
    const Variants flat{on_cpu(f32, f32), on_cpu(f64, f64)};
    const Variants strided{any_strides({f32, f32}), any_strides({f64, f64})};
    return {{.name = "scan",
             .condition = {{"compat", 0}},
             .loops = Loops::own,
             .forward = backward,
             .on_cpu = flat,
             .on_device = in_either_layout(strided)},
            {.name = "caffe2",
             .condition = {{"compat", 1}},
             .loops = Loops::own,
             .forward = [](Site &site) { return sums(site, 0, ir::const_false()); },
             .on_cpu = flat,
             .on_device = strided}};
}

} // namespace sylvite::aot
