#include "generators/algorithms/convert.h"
#include "generators/algorithms/gray.h"
#include "generators/algorithms/yuv.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/copy.h"
#include "schedules/cpu/gray.h"

namespace sylvite::aot {
namespace {

// This is per_channel for what follows from the arguments, which on a device the host works out.
template <typename Value>
Expr channel_constant(const Site &site, const Value &value) {
    if (!site.is_on_device()) {
        return per_channel(site.pixel, value);
    }
    const Expr channel = c + channel_in_flat_row(site.pixel);
    const int64_t count = literal(site.result.channels * site.pixel).value_or(0);
    if (count > 0 && count <= 4) {
        std::vector<Expr> each;
        for (int i = 0; i < count; ++i) {
            each.push_back(value(i));
        }
        return mux(channel, each);
    }
    Func table("per_channel");
    table(x) = value(x);
    return table(channel);
}

Expr gain_of(Site &site, const Expr &range) {
    return channel_constant(site, [&](const Expr &channel) {
        return cast(site.type, 1 / (range * site.entry("std", channel)));
    });
}

Func normalized(Site &site) {
    const Image &image = site.inputs[0];
    const Expr range = select(site.flag("rescale"), cast<double>(white(image.type())), 1);
    const Expr mean = channel_constant(site, [&](const Expr &channel) {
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

Func gray_of_colour(Site &site) {
    const Func result = gray(site.inputs[0]);
    site.streaming = cpu::kStreamBoth;
    cpu::schedule_gray(site.buffers[0], result, site.target);
    return result;
}

Func gray_of_grey(Site &site) {
    const Func result = define("gray", site.inputs[0].at(x, y, 0, n));
    cpu::schedule_copy(site.buffers[0], result, site.target);
    return result;
}

Func converted(Site &site) {
    const Expr value = site.inputs[0].here();
    return site.finish(value.type() == site.type ? value
                                                 : convert(value, site.type, site.flag("rescale")));
}

Func converted_rows(Site &site) {
    const Func result = converted(site);
    cpu::schedule_rows(result, site.result.width, site.result.height,
                       2 * cpu::lanes_of(Halide::Float(32), site.target));
    return result;
}

// `chroma` is how the planes after the first are stored when the result is interleaved.
template <Yuv (*samples)(const std::vector<Image> &, const Expr &)>
Implementations from_yuv(const std::vector<TensorLayout> &chroma) {
    Implementation gather{.name = "gather", .forward = [](Site &site) {
                              return yuv_to_rgb(samples(site.inputs, site.result.height),
                                                site.flag("matrix"), site.flag("range"));
                          }};
    for (const Storage storage : {Storage::planar, Storage::packed}) {
        for (const bool is_whole_frame : {true, false}) {
            Variant variant{.vector_axis = VectorAxis::pixels,
                            .tensors = {{ElementType::u8, Storage::planar, 1}},
                            .targets =
                                storage == Storage::packed ? TargetSet::common : TargetSet::general,
                            .access = Access::gather};
            for (TensorLayout plane : is_whole_frame ? std::vector<TensorLayout>() : chroma) {
                plane.storage = storage == Storage::planar ? storage : plane.storage;
                variant.tensors.push_back(plane);
            }
            variant.tensors.push_back({ElementType::u8, storage, 3});
            gather.on_cpu.push_back(variant);
            if (storage == Storage::planar) {
                for (TensorLayout &tensor : variant.tensors) {
                    tensor.storage = Storage::any;
                }
                gather.on_device.push_back(variant);
            }
        }
    }
    return {gather};
}

// These are a device's variants for RGB in either layout. A result of one channel is a plane.
Variants aligned_colour(bool gives_real, int channels) {
    Variants variants;
    for (const ElementType type : {ElementType::u8, ElementType::f32}) {
        for (const Storage storage : {Storage::packed, Storage::planar}) {
            variants.push_back(
                aligned_pixels({{type, storage, 3},
                                {gives_real ? ElementType::f32 : type,
                                 channels == 1 ? Storage::planar : storage, channels}}));
        }
    }
    return variants;
}

} // namespace

Implementations implement::convert() {
    using enum ElementType;
    Implementation rows{.name = "rows",
                        .loops = Loops::own,
                        .forward = converted_rows,
                        .cost = dearer_than_general};
    Implementation pointwise{.name = "pointwise", .forward = converted};
    for (const ElementType from : {u8, u16, f32}) {
        for (const ElementType to : {u8, u16, f32}) {
            pointwise.on_device.push_back(aligned_rows(from, to));
        }
    }
    for (const ElementType from : describe::convert().inputs[0].types) {
        for (const ElementType to : {u8, u16, i32, f32, f64}) {
            rows.on_cpu.push_back(flat_rows(from, to).with({}, TargetSet::general));
            pointwise.on_device.push_back(any_strides({from, to}));
        }
    }
    return {rows, pointwise};
}

Implementations implement::normalize() {
    return {{.name = "pointwise",
             .forward = normalized,
             .adjoint =
                 [](Site &site) { return site.finish(site.upstream().here() * gain_of(site, 1)); },
             .on_cpu = flat_rows_of_samples(true),
             .on_device = aligned_colour(true, 3) + any_strides_of_samples(true)}};
}

Implementations implement::gray() {
    Variants of_colour;
    for (const ElementType type : kSampleTypes) {
        of_colour.push_back(
            {.vector_axis = VectorAxis::planes,
             .tensors = {{type}, {type, Storage::planar}},
             .targets = type == ElementType::u8 ? TargetSet::common : TargetSet::general});
    }
    return {{.name = "rows",
             .condition = {{"is_colour", 1}},
             .loops = Loops::own,
             .forward = gray_of_colour,
             .cost = dearer_than_general,
             .on_cpu = of_colour},
            {.name = "copy",
             .condition = {{"is_colour", 0}},
             .loops = Loops::own,
             .forward = gray_of_grey,
             .cost = dearer_than_general,
             .on_cpu = moving_bits(VectorAxis::planes)},
            {.name = "pointwise",
             .forward = gray_forward,
             .adjoint = gray_backward,
             .on_device = aligned_colour(false, 1) + any_strides_of_samples()}};
}

Implementations implement::nv12_to_rgb() {
    return from_yuv<nv12_samples>({{ElementType::u8, Storage::packed, 2}});
}

Implementations implement::i420_to_rgb() {
    const TensorLayout plane{ElementType::u8, Storage::planar, 1};
    return from_yuv<i420_samples>({plane, plane});
}

} // namespace sylvite::aot
