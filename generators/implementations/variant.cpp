#include "generators/implementations/variant.h"

#include "runtime/catalogue/description/border.h"
#include "runtime/catalogue/description/image_type.h"

namespace sylvite::aot {

TensorNeeds Variant::needs() const {
    return {vector_axis == VectorAxis::flat           ? Reshape::flat_rows
            : vector_axis == VectorAxis::whole_planes ? Reshape::whole_planes
                                                      : Reshape::none,
            moves_bits, is_worth_copies, pixel};
}

Variant Variant::with(const Requirements &values, TargetSet built_for) const {
    Variant special = *this;
    special.folded.insert(special.folded.end(), values.begin(), values.end());
    special.targets = built_for;
    return special;
}

Variant Variant::interleaved() const {
    Variant special = *this;
    for (TensorLayout &tensor : special.tensors) {
        tensor.storage = Storage::interleaved;
    }
    return special;
}

Variant Variant::aligned(int lanes) const {
    Variant special = *this;
    for (TensorLayout &tensor : special.tensors) {
        tensor.lanes = tensor.storage == Storage::any      ? 0
                       : tensor.storage == Storage::packed ? lanes * tensor.channels
                                                           : lanes;
    }
    return special;
}

bool Variant::is_aligned() const {
    return std::ranges::any_of(tensors,
                               [](const TensorLayout &tensor) { return tensor.lanes > 0; });
}

Variant Variant::of_halves(ElementType half, const std::vector<size_t> &kept) const {
    Variant special = *this;
    for (size_t i = 0; i < tensors.size(); ++i) {
        if (tensors[i].type == ElementType::f32 && std::ranges::count(kept, i) == 0) {
            special.tensors[i].type = half;
        }
    }
    return special;
}

Variants each_half(const Variant &variant, const std::vector<size_t> &kept) {
    const Variant fast = variant.with({}, variant.targets == TargetSet::avx512 ? TargetSet::avx512
                                                                               : TargetSet::fast);
    return {fast.of_halves(ElementType::f16, kept), fast.of_halves(ElementType::bf16, kept)};
}

Variants either_half(const Variant &variant, const std::vector<size_t> &kept) {
    Variant shared = variant;
    shared.has_either_half = true;
    return each_half(shared, kept);
}

Variant flat_rows(ElementType from, ElementType to) {
    const bool is_usual = from == ElementType::u8 || from == ElementType::f32;
    return {.vector_axis = VectorAxis::flat,
            .tensors = {{from, Storage::planar}, {to, Storage::planar}},
            .targets = is_usual ? TargetSet::common : TargetSet::general};
}

Variants flat_rows_of_samples(bool gives_real) {
    Variants variants;
    for (const ElementType type : kSampleTypes) {
        variants.push_back(flat_rows(type, gives_real ? real_result(type) : type));
    }
    return variants;
}

Variant packed_pixels(ElementType type, int channels, size_t count) {
    const TensorLayout tensor{type, channels > 1 ? Storage::packed : Storage::planar, channels};
    return {.vector_axis = VectorAxis::pixels,
            .tensors = std::vector(count, tensor),
            .targets = TargetSet::fast};
}

Variant any_planes(const std::vector<ElementType> &types) {
    Variant variant = any_strides(types);
    variant.vector_axis = VectorAxis::planes;
    return variant;
}

Variant any_strides(const std::vector<ElementType> &types) {
    Variant variant{.vector_axis = VectorAxis::channels};
    for (const ElementType type : types) {
        variant.tensors.push_back({type});
    }
    return variant;
}

Variants any_strides_of_samples(bool gives_real) {
    Variants variants;
    for (const ElementType type : kSampleTypes) {
        variants.push_back(any_strides({type, gives_real ? real_result(type) : type}));
    }
    return variants;
}

Variants in_either_layout(const Variants &variants) {
    Variants all;
    for (const Variant &variant : variants) {
        if (const ElementType type = variant.tensors[0].type;
            type == ElementType::u8 || type == ElementType::f32) {
            all.push_back(variant.interleaved());
        }
        all.push_back(variant);
    }
    return all;
}

namespace {

// The narrowest tensor gets the widest access, as long as the widest needs only two.
Variant with_most_lanes(const Variant &variant) {
    int lanes = kWidestAccess;
    int narrowest = kWidestAccess;
    for (const TensorLayout &tensor : variant.tensors) {
        lanes = std::min(lanes, 2 * kWidestAccess / size_of(tensor.type));
        narrowest = std::min(narrowest, size_of(tensor.type));
    }
    return variant.aligned(std::min(lanes, kWidestAccess / narrowest));
}

} // namespace

Variant aligned_rows(ElementType from, ElementType to, int pixel) {
    Variant variant = flat_rows(from, to);
    variant.pixel = pixel;
    variant.keeps_size = true;
    return with_most_lanes(variant);
}

Variant aligned_runs(ElementType type, Storage storage) {
    return with_most_lanes(
        {.vector_axis = storage == Storage::planar ? VectorAxis::planes : VectorAxis::channels,
         .tensors = {{type, storage}, {type, storage}}});
}

Variant aligned_pixels(const std::vector<TensorLayout> &tensors) {
    return with_most_lanes(
        {.vector_axis = VectorAxis::pixels, .tensors = tensors, .keeps_size = true});
}

Variants aligned_stencils(ElementType from, ElementType to, const Requirements &values, int lanes) {
    Variants variants;
    for (const int pixel : {1, 3}) {
        const Variant variant = aligned_rows(from, to, pixel).with(values);
        variants.push_back(lanes > 0 ? variant.aligned(lanes) : variant);
    }
    return variants;
}

// A row of one vector must be wide enough to reflect, so four lanes do only up to a radius of 2.
Variants aligned_filters(int radius, Requirements values) {
    using enum ElementType;
    values.push_back({"border", static_cast<int>(Border::reflect)});
    return aligned_stencils(u8, u8, values) +
           aligned_stencils(f32, f32, values, radius > 2 ? 8 : 4);
}

Variants moving_vectors(const std::vector<ElementType> &types,
                        const std::function<Variant(ElementType)> &variant) {
    Variants variants;
    for (const ElementType type : types) {
        variants.emplace_back(variant(type)).moves_bits = true;
    }
    return variants;
}

Variants moving_bits(VectorAxis axis, Storage storage, TargetSet targets) {
    Variants variants;
    for (const ElementType type : kBitTypes) {
        variants.push_back({.vector_axis = axis,
                            .tensors = {{type, storage}, {type, storage}},
                            .targets = targets,
                            .moves_bits = true});
    }
    return variants;
}

Variants for_avx2(Variants variants) {
    for (Variant &variant : variants) {
        variant.targets = TargetSet::avx2;
    }
    return variants;
}

Variants each_with(Variants variants, const Requirements &values) {
    for (Variant &variant : variants) {
        variant = variant.with(values, variant.targets);
    }
    return variants;
}

} // namespace sylvite::aot
