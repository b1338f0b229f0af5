#include "schedules/cpu/warp.h"
#include "generators/implementations/implementation.h"
#include "schedules/gpu/warp.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

Func in_pairs(Site &site, const std::array<Expr, 2> &position, const Expr &is_nearest,
              const Expr &outside) {
    const PairedWarp s =
        paired_warp(site.inputs[0], position, site.integer("border"), is_nearest, outside);
    cpu::schedule_paired_warp(s, static_cast<int>(literal(site.result.channels).value_or(1)),
                              site.target);
    return s.result;
}

template <bool is_affine>
Func by_matrix(Site &site) {
    Func inverse = inverse_matrix(
        [&](int i) {
            return is_affine && i >= 6 ? Expr(i == 8 ? 1.0 : 0.0) : site.entry("matrix", i);
        },
        site.flag("inverse"));

    // At 4K, f32 places a pixel to a thousandth, which only bytes cannot show.
    const auto [column, row] =
        projected(inverse, Halide::Float(site.type.bits() == 8 ? 32 : 64), is_affine);
    if (site.schedules_itself) {
        inverse.compute_root().update().unscheduled();
        return in_pairs(site, {column, row}, site.flag("method"), site.sample("value"));
    }
    const auto along = [&](const Expr &position, const Expr &size) {
        return neighbours(0, position, size, site.integer("border"), site.flag("method"));
    };
    const Image &image = site.inputs[0];
    return site.finish(interpolated(image, {along(column, image.width), along(row, image.height)},
                                    site.sample("value")));
}

Surroundings along_flow(Site &site, const Image &field) {
    const auto along = [&](const Var &axis, int channel, const Expr &size) {
        return neighbours(axis, field.at(x, y, channel, n), size, site.integer("border"),
                          ir::const_false());
    };
    return {along(x, 0, site.inputs[0].width), along(y, 1, site.inputs[0].height)};
}

Func by_flow(Site &site) {
    const Expr zero = constant(site.type, 0);
    if (!site.schedules_itself) {
        return site.finish(interpolated(site.inputs[0], along_flow(site, site.inputs[1]), zero));
    }
    const Func field = site.overreadable_input(1).at;
    return in_pairs(site, {x + field(x, y, 0, n), y + field(x, y, 1, n)}, ir::const_false(), zero);
}

Func backward(Site &site) {
    const Surroundings at = along_flow(site, site.overreadable_input(1));
    if (site.port == 1) {
        return site.tiled(
            warp_flow_grad(site.overreadable_input(0), at, site.overreadable_input(2)));
    }
    const WarpScatter s =
        warp_scatter(site.result, at, site.overreadable_input(2), site.is_on_device());
    site.is_on_device() ? gpu::schedule_warp_scatter(s)
                        : cpu::schedule_warp_scatter(s, site.target);
    return site.tiled(overreadable(site.result.with(s.result), Dense::none).at);
}

Recipe with_kernels(Recipe recipe, bool takes_flow) {
    const auto fitted = [&](Prebuilt kernel, Storage field) {
        if (takes_flow) {
            kernel.tensors.insert(kernel.tensors.begin() + 1,
                                  {kernel.tensors[0].type == f64 ? f64 : f32, field, 2});
        }
        return kernel;
    };
    for (const int channels : {1, 3, 4}) {
        recipe.prebuilt.push_back(fitted(packed_pixels(u8, channels), Storage::packed)
                                      .with({{"reads_pairs", 1}})
                                      .scheduling_itself());
    }
    for (const ElementType type : kSampleTypes) {
        recipe.prebuilt.push_back(fitted(any_planes({type, type}), Storage::any));
        recipe.on_device.push_back(fitted(any_strides({type, type}), Storage::any));
    }
    return recipe;
}

} // namespace

Recipe recipe::warp_affine() {
    return with_kernels({by_matrix<true>}, false);
}

Recipe recipe::warp_perspective() {
    return with_kernels({by_matrix<false>}, false);
}

Recipe recipe::warp() {
    return with_kernels({by_flow, backward}, true);
}

Recipe recipe::warp_grad() {
    Recipe recipe{backward};
    for (const ElementType type : kRealTypes) {
        for (const int output : {0, 1}) {
            Prebuilt &kernel =
                recipe.prebuilt.emplace_back(any_strides(std::vector(4, type)).scheduling_itself());
            kernel.output = output;
        }
    }
    recipe.on_device = recipe.prebuilt;
    return recipe;
}

} // namespace sylvite::aot
