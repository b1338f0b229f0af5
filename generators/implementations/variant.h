// The forms in which an implementation is prebuilt. Each is one kernel for each of its targets.
#pragma once

#include "runtime/base/storage.h"
#include "runtime/catalogue/description/traits.h"
#include "schedules/vector_axis.h"

#include <functional>
#include <vector>

namespace sylvite::aot {

// The CPU targets that a variant is built for. On arm64 all but `avx512` are built for NEON.
enum class TargetSet : uint8_t {
    general, // AVX2 and the baseline.
    fast,    // AVX-512 and AVX2. A general variant must stand behind it.
    common,  // All three.
    avx512,
    avx2, // As `fast`, for vectors that AVX-512 would not widen.
};

// It holds where the derived parameter or argument of this name has this value.
struct Requirement {
    std::string_view name;
    int value;

    friend bool operator==(const Requirement &, const Requirement &) = default;
};
using Requirements = std::vector<Requirement>;

struct Variant {
    VectorAxis vector_axis;
    std::vector<TensorLayout> tensors; // The inputs, and then one output.
    Requirements folded{};             // It takes only such calls, and has these as literals.
    TargetSet targets = TargetSet::general;
    Access access = Access::stencil; // How the generic schedule reads the inputs.
    int output = 0;                  // Which of the operator's results it writes.
    bool has_either_half = false;    // Its kernel is told at run time whether halves are bf16.
    bool moves_bits = false;         // As in TensorNeeds.
    bool is_worth_copies = false;    // Likewise.
    Requirements packs_if{};         // Flat rows take packed pixels only where these hold.
    int pixel = 0;                   // As in TensorNeeds. The body has it as a literal.
    bool keeps_size = false;         // Its dense inputs are as wide and high as its result.

    [[nodiscard]] TensorNeeds needs() const;

    // A special variant, with these values folded in.
    [[nodiscard]] Variant with(const Requirements &values,
                               TargetSet built_for = TargetSet::fast) const;
    // A special variant for a device, whose stages lie as interleaved tensors do.
    [[nodiscard]] Variant interleaved() const;
    // A special variant for a device, whose threads each own `lanes` pixels of every packed tensor,
    // and as many elements of every other that has a dense axis.
    [[nodiscard]] Variant aligned(int lanes) const;
    [[nodiscard]] bool is_aligned() const;
    // The same variant with `half` in the place of f32, except at the tensors that are `kept`.
    [[nodiscard]] Variant of_halves(ElementType half, const std::vector<size_t> &kept = {}) const;

    friend bool operator==(const Variant &, const Variant &) = default;
};
using Variants = std::vector<Variant>;

inline constexpr std::array kSampleTypes{ElementType::u8, ElementType::u16, ElementType::f32,
                                         ElementType::f64};
inline constexpr std::array kRealTypes{ElementType::f32, ElementType::f64};
// Kernels that only move elements are built once for each size.
inline constexpr std::array kBitTypes{ElementType::u8, ElementType::u16, ElementType::u32,
                                      ElementType::u64};

// It takes either layout and any number of channels as flat rows.
Variant flat_rows(ElementType from, ElementType to);
// One for each of kSampleTypes. The result keeps the type, or with `gives_real` is a float.
Variants flat_rows_of_samples(bool gives_real = false);
// It takes `count` tensors of pixels that are packed, or grey.
Variant packed_pixels(ElementType type, int channels, size_t count = 2);
// A CPU's variant for inputs, and then an output, of these types and any strides.
Variant any_planes(const std::vector<ElementType> &types);

// A device's variant for inputs, and then an output, of these types.
Variant any_strides(const std::vector<ElementType> &types);
Variants any_strides_of_samples(bool gives_real = false);
// For kernels that store stages, this puts an interleaved variant before those for u8 and f32.
Variants in_either_layout(const Variants &variants);

// These are a device's variants whose threads own vectors, for the generic schedule. Unless
// they are given, their lanes are the most that suit the types.
//
// This takes either layout as flat rows. A stencil names the `pixel` size that it is built for.
Variant aligned_rows(ElementType from, ElementType to, int pixel = 0);
// This takes an input and a result of this type and storage.
Variant aligned_runs(ElementType type, Storage storage);
// One thread computes all the channels of its pixels. A tensor of one channel is a plane.
Variant aligned_pixels(const std::vector<TensorLayout> &tensors);
// These are a stencil's variants for planes and for RGB, with `values` folded in.
Variants aligned_stencils(ElementType from, ElementType to, const Requirements &values,
                          int lanes = 0);
// These are the variants of a linear filter on bytes and on f32, for a border that reflects.
Variants aligned_filters(int radius, Requirements values);
// Returns the variant for each of `types`, which stands for any type of its size.
Variants moving_vectors(const std::vector<ElementType> &types,
                        const std::function<Variant(ElementType)> &variant);

// One for each of kBitTypes, with an input and an output that are stored so.
Variants moving_bits(VectorAxis axis = VectorAxis::channels, Storage storage = Storage::any,
                     TargetSet targets = TargetSet::general);

// A variant for f16 and one for bf16. A CPU has them only at its `fast` targets, and elsewhere
// widens the tensors.
Variants each_half(const Variant &variant, const std::vector<size_t> &kept = {});
// The same two share one kernel, which suits a body that converts little beside its other work. The
// operator must have the derived parameter is_bf16.
Variants either_half(const Variant &variant, const std::vector<size_t> &kept = {});

// Each variant with `values` folded in, for the targets that it had.
Variants each_with(Variants variants, const Requirements &values);

// The same variants, built for TargetSet::avx2.
Variants for_avx2(Variants variants);

inline Variants operator+(Variants first, const Variants &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

} // namespace sylvite::aot
