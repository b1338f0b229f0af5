#include "generators/implementations/gaussian.h"
#include "generators/implementations/kept_alpha.h"

namespace sylvite::aot {
namespace {

Func sharpened(Site &site, const Expr &sample, const Expr &real, const Func &blur) {
    const Expr amount = cast(real.type(), site.real("amount"));
    const Expr detail = real - blur(x, y, c, n);
    return finish_but_alpha(
        site, real + (sample.type().is_float() ? weighted(amount, detail) : amount * detail),
        sample);
}

Func forward(Site &site) {
    const Func source = with_border(real_image(site.inputs[0]), site.edges(site.integer("radius")));
    return sharpened(site, site.inputs[0].here(), source(x, y, c, n),
                     gaussian_filter(site, source));
}

Func sharpened_in_bands(Site &site) {
    const Expr sample = site.inputs[0].here();
    return with_banded_gaussian(site, [&](const Func &blur) {
        return sharpened(site, sample, cast(blur.type(), sample), blur);
    });
}

Func adjoint(Site &site) {
    const Expr dy = site.upstream().here();
    return sharpened(site, dy, dy,
                     filter_adjoint({site.upstream()}, site.edges(site.integer("radius")),
                                    [&](const std::vector<Func> &all) {
                                        return gaussian_filter(site, all[0]);
                                    }));
}

} // namespace

Implementations implement::unsharp() {
    Variants small;
    Variants aligned;
    for (const int radius : {3, 2}) {
        aligned = aligned + aligned_filters(radius, {{"radius", radius}, {"alpha", 0}});
        small.push_back(
            flat_rows(ElementType::u8, ElementType::u8).with({{"radius", radius}, {"alpha", 0}}));
    }
    return {banded_gaussian(sharpened_in_bands, {flat_rows(ElementType::u8, ElementType::u8),
                                                 flat_rows(ElementType::u16, ElementType::u16),
                                                 flat_rows(ElementType::f32, ElementType::f32)}),
            {.name = "stencil",
             .forward = forward,
             .adjoint = adjoint,
             .on_cpu = small + flat_rows_of_samples(),
             .on_device = aligned + any_strides_of_samples()}};
}

} // namespace sylvite::aot
