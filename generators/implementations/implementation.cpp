#include "generators/implementations/implementation.h"

#include "runtime/catalogue/description/image_type.h"
#include "schedules/cpu/tiles.h"
#include "schedules/gpu/tiles.h"

namespace sylvite::aot {

std::vector<Prebuilt> flat_rows_of_samples(bool gives_real) {
    std::vector<Prebuilt> kernels;
    for (const ElementType type : kSampleTypes) {
        kernels.push_back(flat_rows(type, gives_real ? real_result(type) : type));
    }
    return kernels;
}

Prebuilt any_strides(const std::vector<ElementType> &types) {
    Prebuilt kernel{.form = VectorAxis::channels};
    for (const ElementType type : types) {
        kernel.tensors.push_back({type});
    }
    return kernel;
}

std::vector<Prebuilt> any_strides_of_samples(bool gives_real) {
    std::vector<Prebuilt> kernels;
    for (const ElementType type : kSampleTypes) {
        kernels.push_back(any_strides({type, gives_real ? real_result(type) : type}));
    }
    return kernels;
}

std::vector<Prebuilt> moving_bits() {
    std::vector<Prebuilt> kernels;
    for (const ElementType type : kBitTypes) {
        kernels.emplace_back(any_strides({type, type})).moves_bits = true;
    }
    return kernels;
}

std::vector<Prebuilt> in_either_layout(const std::vector<Prebuilt> &kernels) {
    std::vector<Prebuilt> all;
    for (const Prebuilt &kernel : kernels) {
        if (const ElementType type = kernel.tensors[0].type;
            type == ElementType::u8 || type == ElementType::f32) {
            all.push_back(kernel.interleaved());
        }
        all.push_back(kernel);
    }
    return all;
}

Prebuilt any_planes(const std::vector<ElementType> &types) {
    Prebuilt kernel = any_strides(types);
    kernel.form = VectorAxis::planes;
    return kernel;
}

Image Site::overreadable_input(size_t index) const {
    const Image &image = inputs.at(index);
    return overreadable(image,
                        form == VectorAxis::flat && cpu::has_masked_loads(image.type(), target)
                            ? Dense::x
                            : Dense::none);
}

Func Site::tiled(const Func &value) const {
    const StagedOutput kept(value);
    if (!is_on_device()) {
        cpu::schedule_tiles(kept, {VectorAxis::planes}, {}, target);
        return kept.result;
    }
    gpu::schedule_tiles(kept,
                        {.width = result.width,
                         .channels = result.channels,
                         .is_interleaved = gpu::lies_interleaved(kept.result),
                         .may_share = false},
                        {});
    return kept.result;
}

Image Site::stored(const Image &size, const Func &value) const {
    StagedOutput kept(value);
    if (is_on_device()) {
        gpu::schedule_tiles(kept, {size.width, size.channels, ir::const_false(), false, false}, {});
    } else {
        cpu::schedule_tiles(kept, {.form = VectorAxis::planes, .is_scratch = true}, {}, target);
    }
    return overreadable(size.with(kept.result.compute_root()), Dense::none);
}

Recipe recipe_of(const Operator &op) {
    static constexpr std::array kRecipes{
#define SYLVITE_OPERATOR(name) &recipe::name,
#include "runtime/catalogue/operators.def"
#undef SYLVITE_OPERATOR
    };
    return kRecipes.at(std::ranges::find(catalogue(), &op) - catalogue().begin())();
}

Dense dense_load(VectorAxis form, Access access, Storage storage, Type type,
                 const Halide::Target &target) {
    if (!cpu::has_masked_loads(type, target)) {
        return Dense::none;
    }
    if (form == VectorAxis::channels) {
        return storage >= Storage::interleaved ? Dense::c : Dense::none;
    }
    return storage == Storage::planar && access != Access::gather ? Dense::x : Dense::none;
}

} // namespace sylvite::aot
