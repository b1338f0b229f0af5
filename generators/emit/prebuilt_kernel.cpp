#include "generators/emit/prebuilt_kernel.h"

#include "schedules/cpu/tiles.h"
#include "schedules/gpu/tiles.h"
#include "schedules/stages/choices.h"
#include "schedules/stages/plain.h"

namespace sylvite::aot {
namespace {

using Kind = NamedScalar::Kind;

// Declares each argument when the recipe first asks for it.
class RunTimeSite : public Site {
public:
    RunTimeSite(Signature &signature, const Prebuilt &kernel)
        : signature_(signature), kernel_(kernel) {}

    std::vector<NamedScalar> scalars;

    Expr integer(std::string_view name) override {
        const auto folded = std::ranges::find(kernel_.folded, name, &FoldedValue::name);
        return folded != kernel_.folded.end() ? folded->value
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
    const Prebuilt &kernel_;
    std::map<std::string_view, Expr> declared_;
    std::map<std::string_view, Halide::ImageParam> lists_;
};

GroupSpace schedule(const StagedOutput &kept, const Site &site, const Prebuilt &kernel) {
    if (!site.knobs.scheduler.empty()) {
        require(site.knobs.scheduler == kUnscheduled && !site.is_on_device(),
                "a prebuilt kernel cannot take the scheduler {}", site.knobs.scheduler);
        stages::schedule_plainly(kept);
        return {};
    }
    if (site.is_on_device()) {
        const gpu::Tiled tiled = gpu::schedule_tiles(
            kept,
            {.width = site.result.width,
             .channels = site.result.channels,
             .is_interleaved =
                 site.is_planar ? gpu::lies_interleaved(kept.result) : ir::const_true(),
             .holds_pixels = kernel.form == VectorAxis::pixels,
             .may_share = false},
            site.knobs);
        return stages::choices_in(tiled.knobs, tiled.stages, tiled.tile, true);
    }
    const cpu::Tiled tiled = cpu::schedule_tiles(
        kept, {kernel.form, kernel.tensors.back().channels, kernel.halo}, site.knobs, site.target);
    return stages::choices_in(tiled.knobs, tiled.stages, {}, false);
}

} // namespace

std::string title_of(const Operator &op, const Prebuilt &kernel) {
    std::vector<std::string> parts;
    for (const TensorLayout &form : kernel.tensors) {
        parts.push_back(
            message("{}{}", form.storage >= Storage::interleaved ? "interleaved " : "", form.type));
    }
    for (const FoldedValue &folded : kernel.folded) {
        parts.push_back(message("{}={}", folded.name, folded.value));
    }
    return message("{}({}){}", op.name, join(parts),
                   op.outputs.size() > 1 ? message(" for {}", op.outputs[kernel.output].name) : "");
}

PrebuiltDefinition define_prebuilt(Signature &signature, const Recipe &recipe,
                                   const Prebuilt &kernel, const Halide::Target &target,
                                   const GroupKnobs &knobs) {
    RunTimeSite site(signature, kernel);
    site.knobs = knobs;
    const TensorLayout &output = kernel.tensors.back();
    site.type = halide_type(output.type);
    site.port = kernel.output;
    site.form = kernel.form;
    site.target = target;
    site.schedules_itself = kernel.access == Access::whole;
    site.is_planar = output.storage != Storage::interleaved;
    for (const TensorLayout &form : std::span(kernel.tensors).first(kernel.tensors.size() - 1)) {
        const Image image = signature.image(message("tensor_{}", site.inputs.size()), form.type,
                                            form.storage, form.channels);
        const Dense dense = knobs.scheduler.empty() ? dense_load(kernel.form, kernel.access,
                                                                 form.storage, image.type(), target)
                                                    : Dense::none;
        site.inputs.push_back(kernel.access == Access::whole ? image : overreadable(image, dense));
    }
    if (kernel.form == VectorAxis::flat) {
        site.pixel = max(signature.scalar("pixel"), 1);
    }
    site.result = {Func(), signature.scalar("result_width"), signature.scalar("result_height"),
                   signature.scalar("result_channels", output.channels > 0
                                                           ? std::optional(output.channels)
                                                           : std::nullopt),
                   signature.scalar("result_batch")};
    const Func value = recipe.forward(site);
    if (kernel.access == Access::whole) {
        signature.output(value, output.storage, {}, output.channels);
        return {site.scalars, {.knobs = site.knobs}};
    }
    const StagedOutput kept(value);
    const GroupSpace choices = schedule(kept, site, kernel);
    signature.output(kept.result, output.storage, cpu::streaming_of(choices.knobs, target),
                     output.channels);
    return {site.scalars, choices};
}

} // namespace sylvite::aot
