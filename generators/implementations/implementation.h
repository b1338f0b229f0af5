// A recipe joins an operator's description to its algorithm. The same one serves a fused pipeline,
// where arguments are literals, and a prebuilt kernel, where they are passed at run time.
#pragma once

#include "generators/algorithms/stencil.h"
#include "generators/emit/family.h"
#include "runtime/catalogue/description/operator.h"
#include "runtime/dispatch/prebuilt.h"
#include "schedules/knobs.h"
#include "schedules/vector_axis.h"

namespace sylvite::aot {

using namespace algorithm; // NOLINT(google-build-using-namespace): recipes name its Vars.

// One use of an operator.
class Site {
public:
    Site() = default;
    Site(const Site &) = delete;
    Site &operator=(const Site &) = delete;
    virtual ~Site() = default;

    // In flat rows, widths count elements. Inputs are endless, unless the access is `whole`.
    std::vector<Image> inputs;
    Image result; // Only its sizes.
    Type type;
    int port = 0; // Which output is wanted; of an adjoint, for which input.
    Expr pixel = 1;
    VectorAxis form = VectorAxis::planes;
    bool is_planar = true; // The rows of every tensor are dense; on a device, they may well be.
    bool schedules_itself = false; // It is a prebuilt kernel of `whole` access.
    Halide::Target target;
    GroupKnobs knobs; // A recipe that schedules itself fills in those that it uses.

    // A measure, or else an integer, flag or choice among the arguments.
    virtual Expr integer(std::string_view name) = 0;
    // As an f64.
    virtual Expr real(std::string_view name) = 0;
    // As an element of the result.
    virtual Expr sample(std::string_view name) = 0;
    // As an f64. An index out of range is clamped.
    virtual Expr entry(std::string_view name, const Expr &index) = 0;

    [[nodiscard]] bool is_on_device() const { return target.has_gpu_feature(); }
    // These are for a recipe that schedules itself. What it has scheduled already is left alone.
    [[nodiscard]] Image overreadable_input(size_t index) const;
    // `value` as the result, in plain tiles.
    [[nodiscard]] Func tiled(const Func &value) const;
    // Likewise in scratch, as an endless image of this size.
    [[nodiscard]] Image stored(const Image &size, const Func &value) const;

    Expr flag(std::string_view name) { return integer(name) != 0; }
    // An argument that has a measure has_NAME, and may be left out.
    Expr real_or(std::string_view has_name, const Expr &fallback) {
        return select(flag(has_name), real(has_name.substr(4)), cast<double>(fallback));
    }
    Edges edges(const Expr &halo) { return {integer("border"), halo, pixel}; }
    [[nodiscard]] const Image &upstream() const { return inputs.back(); }

    // `value` in the result's type.
    [[nodiscard]] Func finish(const Expr &value) const {
        return define("value", to_type(type, value));
    }
    [[nodiscard]] Func finish(const Func &values) const { return finish(values(x, y, c, n)); }
};

// One prebuilt kernel. Earlier ones are preferred.
struct Prebuilt {
    VectorAxis form;
    std::vector<TensorLayout> tensors; // The inputs, and then one output.
    std::vector<FoldedValue> folded{};
    TargetSet targets = TargetSet::general;
    Access access = Access::stencil;
    bool moves_bits = false;
    int output = 0;
    int halo = 4; // That its tiles are sized for.

    // A special form, with these values folded in.
    [[nodiscard]] Prebuilt with(const std::vector<FoldedValue> &values,
                                TargetSet built_for = TargetSet::fast) const {
        Prebuilt special = *this;
        special.folded.insert(special.folded.end(), values.begin(), values.end());
        special.targets = built_for;
        return special;
    }

    [[nodiscard]] Prebuilt scheduling_itself() const {
        Prebuilt special = *this;
        special.access = Access::whole;
        return special;
    }

    // A special form on a device, whose stages lie as interleaved tensors do.
    [[nodiscard]] Prebuilt interleaved() const {
        Prebuilt special = *this;
        for (TensorLayout &tensor : special.tensors) {
            tensor.storage = Storage::interleaved;
        }
        return special;
    }
};

// A kernel that takes any layout and any number of channels as flat rows.
inline Prebuilt flat_rows(ElementType from, ElementType to) {
    const bool is_usual = from == ElementType::u8 || from == ElementType::f32;
    return {.form = VectorAxis::flat,
            .tensors = {{from, Storage::planar}, {to, Storage::planar}},
            .targets = is_usual ? TargetSet::common : TargetSet::general};
}

inline constexpr std::array kSampleTypes{ElementType::u8, ElementType::u16, ElementType::f32,
                                         ElementType::f64};

// For `count` tensors of pixels that are packed, or grey.
inline Prebuilt packed_pixels(ElementType type, int channels, size_t count = 2) {
    return {
        .form = VectorAxis::pixels,
        .tensors = std::vector(
            count, TensorLayout{type, channels > 1 ? Storage::packed : Storage::planar, channels}),
        .targets = TargetSet::fast};
}

// One for each of kSampleTypes. The result keeps the type, or with `gives_real` is a float.
std::vector<Prebuilt> flat_rows_of_samples(bool gives_real = false);

inline constexpr std::array kRealTypes{ElementType::f32, ElementType::f64};

// A device's kernel for inputs, and then an output, of these types.
Prebuilt any_strides(const std::vector<ElementType> &types);
std::vector<Prebuilt> any_strides_of_samples(bool gives_real = false);
// One for each of kBitTypes.
std::vector<Prebuilt> moving_bits();
// A CPU's kernel for tensors of these types and any strides.
Prebuilt any_planes(const std::vector<ElementType> &types);
// For kernels that store stages: puts an interleaved form in front of those for u8 and f32.
std::vector<Prebuilt> in_either_layout(const std::vector<Prebuilt> &kernels);

// An algorithm of `whole` access schedules itself.
struct Recipe {
    Func (*forward)(Site &);
    Func (*adjoint)(Site &) = nullptr;
    std::vector<Prebuilt> prebuilt{}; // Empty where runtime/ops has kernels that are tuned by hand.
    std::vector<Prebuilt> on_device{}; // The last that suits a call must take any strides.
};

namespace recipe {
#define SYLVITE_OPERATOR(name) Recipe name();
#include "runtime/catalogue/operators.def"
#undef SYLVITE_OPERATOR
} // namespace recipe

Recipe recipe_of(const Operator &op);

// How a kernel of this form can best read a tensor that is stored so.
Dense dense_load(VectorAxis form, Access access, Storage storage, Type type,
                 const Halide::Target &target);

} // namespace sylvite::aot
