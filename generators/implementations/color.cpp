#include "generators/algorithms/convert.h"
#include "generators/algorithms/gray.h"
#include "generators/algorithms/yuv.h"
#include "generators/implementations/implementation.h"

namespace sylvite::aot {
namespace {

Expr gain_of(Site &site, const Expr &range) {
    return per_channel(site.pixel, [&](const Expr &channel) {
        return cast(site.type, 1 / (range * site.entry("std", channel)));
    });
}

Func normalized(Site &site) {
    const Image &image = site.inputs[0];
    const Expr range = select(site.flag("rescale"), cast<double>(white(image.type())), 1);
    const Expr mean = per_channel(site.pixel, [&](const Expr &channel) {
        return cast(site.type, range * site.entry("mean", channel));
    });
    return site.finish((cast(site.type, image.here()) - mean) * gain_of(site, range));
}

Func gray_forward(Site &site) {
    const Image &image = site.inputs[0];
    return site.finish(select(image.channels < 3, image.at(x, y, 0, n), gray(image)(x, y, c, n)));
}

Func gray_backward(Site &site) {
    Expr weight = constant(site.type, 0);
    for (int channel = 0; channel < 3; ++channel) {
        const Expr own = select(site.result.channels < 3, channel == 0 ? 1 : 0,
                                constant(site.type, kLumaWeights.at(channel)));
        weight = select(c == channel, own, weight);
    }
    return site.finish(weight * site.upstream().at(x, y, 0, n));
}

// `chroma` is how the planes after the first are stored when the result is interleaved.
template <Yuv (*samples)(const std::vector<Image> &, const Expr &)>
Recipe yuv_recipe(const std::vector<TensorLayout> &chroma) {
    Recipe recipe{[](Site &site) {
        return yuv_to_rgb(samples(site.inputs, site.result.height), site.flag("matrix"),
                          site.flag("range"));
    }};
    for (const Storage storage : {Storage::planar, Storage::packed}) {
        for (const bool is_whole_frame : {true, false}) {
            Prebuilt kernel{.form = VectorAxis::pixels,
                            .tensors = {{ElementType::u8, Storage::planar, 1}},
                            .targets =
                                storage == Storage::packed ? TargetSet::common : TargetSet::general,
                            .access = Access::gather};
            for (TensorLayout plane : is_whole_frame ? std::vector<TensorLayout>() : chroma) {
                plane.storage = storage == Storage::planar ? storage : plane.storage;
                kernel.tensors.push_back(plane);
            }
            kernel.tensors.push_back({ElementType::u8, storage, 3});
            recipe.prebuilt.push_back(kernel);
            if (storage == Storage::planar) {
                for (TensorLayout &form : kernel.tensors) {
                    form.storage = Storage::any;
                }
                recipe.on_device.push_back(kernel);
            }
        }
    }
    return recipe;
}

} // namespace

Recipe recipe::convert() {
    using enum ElementType;
    Recipe recipe{[](Site &site) {
        const Expr value = site.inputs[0].here();
        return site.finish(value.type() == site.type
                               ? value
                               : algorithm::convert(value, site.type, site.flag("rescale")));
    }};
    for (const ElementType from : describe::convert().inputs[0].types) {
        for (const ElementType to : {u8, u16, i32, f32, f64}) {
            recipe.on_device.push_back(any_strides({from, to}));
        }
    }
    return recipe;
}

Recipe recipe::normalize() {
    return {normalized,
            [](Site &site) { return site.finish(site.upstream().here() * gain_of(site, 1)); },
            flat_rows_of_samples(true), any_strides_of_samples(true)};
}

Recipe recipe::gray() {
    return {gray_forward, gray_backward, {}, any_strides_of_samples()};
}

Recipe recipe::nv12_to_rgb() {
    return yuv_recipe<nv12_samples>({{ElementType::u8, Storage::packed, 2}});
}

Recipe recipe::i420_to_rgb() {
    const TensorLayout plane{ElementType::u8, Storage::planar, 1};
    return yuv_recipe<i420_samples>({plane, plane});
}

} // namespace sylvite::aot
