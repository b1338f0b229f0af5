#include "generators/algorithms/scale_sub_region.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/scale_sub_region.h"

namespace sylvite::aot {
namespace {

// In whole planes, a row passes for a pixel and its columns for channels, so the entries for
// columns come first.
Func regions_of(const Site &site) {
    const Expr entry = site.vector_axis == VectorAxis::whole_planes ? (x + 4) % 6 : x;
    Func regions("regions");
    regions(x, n) = to_type(Halide::Int(32), site.inputs[1].at(entry, n, 0, 0));
    return regions;
}

// The gradient may be given a third input to add.
Func with_addend(const Site &site, const Func &scaled) {
    return site.inputs.size() > 2 ? site.finish(scaled(x, y, c, n) + site.inputs[2].here())
                                  : scaled;
}

Func pointwise(Site &site) {
    const ScaleSubRegion s =
        scale_sub_region(site.inputs[0], site.pixel, regions_of(site), site.real("value"));
    return with_addend(site, s.result);
}

Func in_rows(Site &site) {
    const Image &image = site.inputs[0];
    ScaledRows s = scale_rows(image, site.pixel, regions_of(site), site.real("value"),
                              cpu::shares_rows(image));
    s.result = with_addend(site, s.result);
    cpu::schedule_scaled_rows(s, image, site.pixel, site.knobs, site.target);
    site.streaming = {site.knobs.prefetch, site.knobs.prefetch};
    return s.result;
}

Implementations scaling(const Operator &op, Body adjoint) {
    const auto variants = [&](VectorAxis axis, Storage storage) {
        Variants all;
        for (const ElementType type : op.inputs[0].types) {
            Variant variant{.vector_axis = axis,
                            .tensors = {{type, storage}, {ElementType::i32}, {type, storage}},
                            .targets =
                                type == ElementType::f32 ? TargetSet::common : TargetSet::general};
            all.push_back(variant);
            if (op.inputs.size() > 2) {
                variant.tensors.push_back({type, storage});
                all.push_back(variant);
            }
        }
        return all;
    };
    Variants aligned;
    for (const auto &[axis, storage] : {std::pair(VectorAxis::planes, Storage::planar),
                                        std::pair(VectorAxis::channels, Storage::interleaved)}) {
        for (Variant variant : variants(axis, storage)) {
            variant.keeps_size = true;
            if (variant.tensors[0].type == ElementType::f32) {
                aligned.push_back(variant.aligned(4));
            }
        }
    }
    return {{.name = "whole_regions", .parts = {&describe::convert()}},
            {.name = "small_planes",
             .condition = {{"has_small_planes", 1}},
             .loops = Loops::own,
             .forward = in_rows,
             .on_cpu = variants(VectorAxis::whole_planes, Storage::planar)},
            {.name = "rows",
             .loops = Loops::own,
             .forward = in_rows,
             .cost = dearer_than_general,
             .on_cpu = variants(VectorAxis::flat, Storage::planar)},
            {.name = "pointwise",
             .forward = pointwise,
             .adjoint = adjoint,
             .on_device = aligned + variants(VectorAxis::channels, Storage::any)}};
}

} // namespace

Implementations implement::scale_sub_region() {
    return scaling(describe::scale_sub_region(), pointwise);
}

Implementations implement::scale_sub_region_grad() {
    return scaling(describe::scale_sub_region_grad(), nullptr);
}

} // namespace sylvite::aot
