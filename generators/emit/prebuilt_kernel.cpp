#include "generators/emit/prebuilt_kernel.h"

#include "generators/emit/targets.h"
#include "schedules/cpu/tiles.h"
#include "schedules/gpu/tiles.h"
#include "schedules/gpu/vectors/schedule.h"
#include "schedules/stages/choices.h"
#include "schedules/stages/plain.h"

namespace sylvite::aot {
namespace {

using Kind = PassedScalar::Kind;

// Declares each argument when the body first asks for it.
class RunTimeSite : public Site {
public:
    RunTimeSite(Signature &signature, Requirements folded)
        : signature_(signature), folded_(std::move(folded)) {}

    std::vector<NamedScalar> scalars;

    Expr integer(std::string_view name) override {
        const auto folded = std::ranges::find(folded_, name, &Requirement::name);
        return folded != folded_.end() ? folded->value
                                       : scalar(name, Kind::integer, Halide::Int(32));
    }
    Expr real(std::string_view name) override {
        return scalar(name, Kind::real, Halide::Float(64));
    }
    Expr sample(std::string_view name) override {
        return reinterpret(
            type, cast(Halide::UInt(type.bits()), scalar(name, Kind::sample, Halide::UInt(64))));
    }
    Expr entry(std::string_view name, const Expr &index) override {
        if (!lists_.contains(name)) {
            scalars.push_back({name, Kind::reals});
            lists_.emplace(name, signature_.buffer(message("given_{}", name), ElementType::f64, 1,
                                                   Storage::planar));
        }
        const Halide::ImageParam &list = lists_.at(name);
        return list(clamp_within(index, list.width()));
    }

private:
    Expr scalar(std::string_view name, Kind kind, Type held) {
        if (!declared_.contains(name)) {
            scalars.push_back({name, kind});
            declared_[name] = signature_.typed_scalar(message("given_{}", name), held);
        }
        return declared_[name];
    }

    Signature &signature_;
    Requirements folded_;
    std::map<std::string_view, Expr> declared_;
    std::map<std::string_view, Halide::ImageParam> lists_;
};

GroupSpace schedule(const StagedOutput &output, const Site &site, const Variant &variant) {
    if (!site.knobs.scheduler.empty()) {
        require(site.knobs.scheduler == kUnscheduled && !site.is_on_device(),
                "a prebuilt kernel cannot take the scheduler {}", site.knobs.scheduler);
        stages::schedule_plainly(output);
        return {};
    }
    if (site.is_on_device()) {
        const gpu::Tiled tiled = gpu::schedule_tiles(
            output,
            {.width = site.result.width,
             .channels = site.result.channels,
             .is_interleaved =
                 site.is_planar ? gpu::lies_interleaved(output.result) : ir::const_true(),
             .holds_pixels = variant.vector_axis == VectorAxis::pixels,
             .may_share = false},
            site.knobs);
        return stages::choices_in(tiled.knobs, tiled.stages, tiled.tile, true);
    }
    // Tile sizes assume this halo, since the real one is known only at run time.
    constexpr int kAssumedHalo = 4;
    const cpu::Tiled tiled = cpu::schedule_tiles(
        output, {variant.vector_axis, variant.tensors.back().channels, kAssumedHalo}, site.knobs,
        site.target);
    return stages::choices_in(tiled.knobs, tiled.stages, {}, false);
}

// The algorithm is told which sizes are the same, so that it need not test one against another.
void assume_same_size(Site &site, const Variant &variant) {
    for (size_t i = 0; i < site.inputs.size(); ++i) {
        if (const TensorLayout &tensor = variant.tensors[i]; tensor.lanes > 0) {
            Image &input = site.inputs[i];
            const Expr channels = tensor.channels > 0 ? input.channels : site.result.channels;
            input = {input.at, site.result.width, site.result.height, channels, site.result.batch};
        }
    }
}

GroupSpace schedule_in_vectors(Signature &signature, const Func &value, const Site &site,
                               const ListedVariant &listed) {
    const Variant &variant = *listed.variant;
    const TensorLayout &result = variant.tensors.back();
    gpu::VectorShape shape{.result = {.sizes = site.result, .storage = result.storage},
                           .holds_pixels = variant.vector_axis == VectorAxis::pixels,
                           .pixel = std::max(variant.pixel, 1),
                           .lanes = result.lanes /
                                    (result.storage == Storage::packed ? result.channels : 1)};
    for (size_t i = 0; i < site.inputs.size(); ++i) {
        shape.inputs.push_back(
            {site.buffers[i].parameter(), site.inputs[i], variant.tensors[i].storage});
    }
    StagedOutput output(value);
    const std::optional<gpu::Vectored> made =
        gpu::schedule_vectors(output, shape, site.knobs, site.target);
    if (!made) {
        throw std::logic_error(message("{} cannot be scheduled in vectors", listed.title()));
    }
    signature.output(output.result, Storage::any);
    signature.set_statement(made->statement, output.value);
    return stages::choices_in(made->knobs, {}, {}, true);
}

} // namespace

std::string ListedVariant::name() const {
    const Variants &all = is_on_device ? implementation->on_device : implementation->on_cpu;
    return message("{}_{}_{}{}", op->name, implementation->name, is_on_device ? "device_" : "",
                   variant - all.data());
}

std::string ListedVariant::title() const {
    // Loops of a body's own each read the knobs in their own way, so they never share a record.
    const bool has_own_loops = implementation->loops == Loops::own;
    std::vector<std::string> parts;
    for (const TensorLayout &tensor : variant->tensors) {
        const bool is_interleaved = tensor.storage >= Storage::interleaved;
        const bool tells_channels = has_own_loops && tensor.channels > 0;
        parts.push_back(message("{}{}{}", is_interleaved ? "interleaved " : "", tensor.type,
                                tells_channels ? message(" x {}", tensor.channels) : ""));
    }
    if (variant->is_aligned()) {
        parts.push_back(variant->pixel > 0 ? message("aligned, pixel={}", variant->pixel)
                                           : "aligned");
    }
    for (const Requirement &folded : condition()) {
        parts.push_back(message("{}={}", folded.name, folded.value));
    }
    return message(
        "{}({}){}{}", op->name, join(parts),
        op->outputs.size() > 1 ? message(" for {}", op->outputs[variant->output].name) : "",
        has_own_loops
            ? message(": {}, over {}", implementation->name, name_of(variant->vector_axis))
            : "");
}

Requirements ListedVariant::condition() const {
    Requirements all = implementation->condition;
    all.insert(all.end(), variant->folded.begin(), variant->folded.end());
    return all;
}

std::optional<KernelTarget> ListedVariant::built_for(const KernelTarget &asked) const {
    if (is_on_device || asked.is_device()) {
        return is_on_device && asked.is_device() ? std::optional(asked) : std::nullopt;
    }
    return widest_with(asked, [set = variant->targets](const KernelTarget &target) {
        const bool is_x86 = target.architecture == Architecture::x86_64;
        switch (set) {
        case TargetSet::general:
            return target.simd != SYLVITE_SIMD_AVX512;
        case TargetSet::fast:
            return !is_x86 || target.simd != SYLVITE_SIMD_BASELINE;
        case TargetSet::avx2:
            return !is_x86 || target.simd == SYLVITE_SIMD_AVX2;
        case TargetSet::avx512:
            return target.simd == SYLVITE_SIMD_AVX512;
        case TargetSet::common:
            break;
        }
        return true;
    });
}

std::vector<ListedVariant> variants_of(const Operator &op, bool on_device) {
    std::vector<ListedVariant> all;
    for (const Implementation &implementation : implementations_of(op)) {
        for (const Variant &variant :
             on_device ? implementation.on_device : implementation.on_cpu) {
            all.push_back({&op, &implementation, &variant, on_device});
        }
    }
    return all;
}

namespace {

// Declares the kernel's inputs and scalars, and returns its values.
Func define_values(Signature &signature, RunTimeSite &site, const ListedVariant &listed,
                   const Halide::Target &target, const GroupKnobs &knobs) {
    const Variant &variant = *listed.variant;
    const bool has_own_loops = listed.implementation->loops == Loops::own;
    const TensorLayout &output = variant.tensors.back();
    site.knobs = knobs;
    site.type = halide_type(output.type);
    site.port = variant.output;
    site.vector_axis = variant.vector_axis;
    site.target = target;
    site.is_planar = output.storage != Storage::interleaved;
    for (const auto &[type, storage, channels, lanes] :
         std::span(variant.tensors).first(variant.tensors.size() - 1)) {
        site.buffers.push_back(signature.buffer(message("tensor_{}", site.inputs.size()),
                                                is_half(type) ? bits_type(type) : type, 4, storage,
                                                channels, lanes));
        const Image image = image_of(site.buffers.back(), channels);
        const Dense dense =
            knobs.scheduler.empty()
                ? dense_load(variant.vector_axis, variant.access, storage, image.type(), target)
                : Dense::none;
        site.inputs.push_back(has_own_loops || variant.is_aligned() ? image
                                                                    : overreadable(image, dense));
    }
    if (variant.needs().reshape != Reshape::none) {
        site.pixel = max(signature.scalar("pixel"), 1);
        site.pixel = variant.pixel > 0 ? variant.pixel : site.pixel;
    }
    site.result = {Func(), signature.scalar("result_width"), signature.scalar("result_height"),
                   signature.scalar("result_channels", output.channels > 0
                                                           ? std::optional(output.channels)
                                                           : std::nullopt),
                   signature.scalar("result_batch")};
    if (variant.keeps_size) {
        assume_same_size(site, variant);
    }
    std::vector<ElementType> types;
    std::ranges::transform(variant.tensors, std::back_inserter(types), &TensorLayout::type);
    Expr is_bf16;
    if (const auto half = std::ranges::find_if(types, is_half); half != types.end()) {
        is_bf16 = variant.has_either_half ? site.flag("is_bf16")
                                          : ir::make_bool(*half == ElementType::bf16);
    }
    return site.compute(listed.implementation->forward, types, is_bf16);
}

} // namespace

std::vector<NamedScalar> scalars_of(const ListedVariant &listed) {
    const KernelTarget any = listed.is_on_device ? KernelTarget::of(GpuApi::cuda) : KernelTarget();
    Signature signature;
    RunTimeSite site(signature, listed.condition());
    define_values(signature, site, listed, halide_target(any), {});
    return site.scalars;
}

PrebuiltDefinition define_prebuilt(Signature &signature, const ListedVariant &listed,
                                   const Halide::Target &target, const GroupKnobs &knobs) {
    const Variant &variant = *listed.variant;
    const TensorLayout &output = variant.tensors.back();
    RunTimeSite site(signature, listed.condition());
    const Func value = define_values(signature, site, listed, target, knobs);
    if (listed.implementation->loops == Loops::own) {
        signature.output(value, output.storage, site.streaming, output.channels, output.lanes);
        return {site.scalars, {.knobs = site.knobs}};
    }
    if (variant.is_aligned()) {
        return {site.scalars, schedule_in_vectors(signature, value, site, listed)};
    }
    const StagedOutput staged(value);
    const GroupSpace choices = schedule(staged, site, variant);
    signature.output(staged.result, output.storage, cpu::streaming_of(choices.knobs, target),
                     output.channels);
    return {site.scalars, choices};
}

} // namespace sylvite::aot
