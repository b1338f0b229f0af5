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

Func scheduled(const IntegralProblem &problem, const Site &site) {
    if (site.is_on_device()) {
        const TiledIntegral s = tiled_sums(problem);
        gpu::schedule_integral(s, !site.is_planar);
        return s.result;
    }
    const Integral s = banded_sums(problem);
    cpu::schedule_integral(s, site.target);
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

Prebuilt device_kernel(ElementType from, ElementType to) {
    Prebuilt kernel = any_strides({from, to});
    kernel.access = Access::whole;
    return kernel;
}

} // namespace

Recipe recipe::integral_image() {
    Recipe recipe{[](Site &site) { return sums(site, 1, site.flag("squared")); }, backward};
    recipe.on_device = {device_kernel(u8, i32).interleaved(),
                        device_kernel(f32, f32).interleaved()};
    for (const auto &[from, to] : kIntegralTypes) {
        recipe.on_device.push_back(device_kernel(from, to));
    }
    return recipe;
}

Recipe recipe::integral_image_grad() {
    Recipe recipe{[](Site &site) {
        return literal(site.integer("compat")) == 0 ? backward(site)
                                                    : sums(site, 0, ir::const_false());
    }};
    recipe.on_device = {device_kernel(f32, f32).interleaved().with({{"compat", 0}})};
    for (const ElementType type : kRealTypes) {
        for (const int compat : {0, 1}) {
            recipe.on_device.push_back(device_kernel(type, type).with({{"compat", compat}}));
        }
    }
    return recipe;
}

} // namespace sylvite::aot
