#include "runtime/dispatch/prebuilt.h"

#include "runtime/catalogue/description/alpha.h"
#include "runtime/core/kernel_arguments.h"
#include "runtime/dispatch/alpha.h"
#include "runtime/dispatch/invoke.h"
#include "runtime/dispatch/kernel_table.h"

namespace sylvite {
namespace {

class PrebuiltCall {
public:
    PrebuiltCall(Invocation &invocation, const Traits &traits, int output)
        : invocation_(invocation), traits_(traits), output_(output) {}

    [[nodiscard]] const PrebuiltKernel *choose(std::span<const PrebuiltKernel> kernels) const {
        const PrebuiltKernel *chosen = nullptr;
        for (const PrebuiltKernel &kernel : kernels) {
            if (function_of(kernel) != nullptr && is_for_this_call(kernel)) {
                chosen = &kernel;
                if (kernel.is_flat || needs_no_copies(kernel)) {
                    break;
                }
            }
        }
        return chosen;
    }

    void run(std::span<const PrebuiltKernel> kernels) {
        const PrebuiltKernel *chosen = choose(kernels);
        require_built(chosen != nullptr, invocation_.call);
        launch(*chosen);
    }

private:
    [[nodiscard]] size_t input_count() const { return invocation_.inputs.size(); }

    [[nodiscard]] ImageView given(size_t i) const {
        return invocation_.image_of(i < input_count() ? invocation_.inputs[i]
                                                      : invocation_.outputs[output_]);
    }

    [[nodiscard]] int (*function_of(const PrebuiltKernel &kernel) const)(void **) {
        return at_widest_level(kernel.by_level, invocation_.call);
    }

    [[nodiscard]] int64_t integer(std::string_view name) const {
        const auto found = std::ranges::find(traits_.derived, name, &DerivedParameter::name);
        return found != traits_.derived.end() ? found->value.value()
                                              : invocation_.arguments.integer(name);
    }

    [[nodiscard]] bool is_for_this_call(const PrebuiltKernel &kernel) const {
        if (kernel.output != output_ || kernel.tensors.size() != input_count() + 1) {
            return false;
        }
        for (size_t i = 0; i < kernel.tensors.size(); ++i) {
            const TensorLayout &form = kernel.tensors[i];
            const ImageView image = kernel.moves_bits ? given(i).as_bits() : given(i);
            const bool has_no_pixels_to_share =
                form.storage == Storage::interleaved && !image.channels_are_innermost();
            if (image.type != form.type || (i == 0 && has_no_pixels_to_share) ||
                (form.channels != 0 && form.channels != image.c.extent)) {
                return false;
            }
        }
        return std::ranges::all_of(kernel.folded, [&](const FoldedValue &folded) {
            return integer(folded.name) == folded.value;
        });
    }

    [[nodiscard]] bool needs_no_copies(const PrebuiltKernel &kernel) const {
        for (size_t i = 0; i < kernel.tensors.size(); ++i) {
            if (!given(i).is_stored(kernel.tensors[i].storage)) {
                return false;
            }
        }
        return true;
    }

    void launch(const PrebuiltKernel &kernel) {
        const Storage rows = invocation_.flat_storage(traits_.halo);
        KernelArguments arguments(invocation_.call,
                                  kernel.tensors.size() + kernel.scalars.size() + 5);
        const auto add_tensor = [&](size_t i) {
            const bool is_flat = kernel.is_flat && kernel.tensors[i].storage == Storage::planar;
            const Storage storage = is_flat ? rows : kernel.tensors[i].storage;
            ImageView image = i < input_count() ? invocation_.input(i, storage)
                                                : invocation_.output(output_, storage);
            image = kernel.moves_bits ? image.as_bits() : image;
            arguments.add(is_flat ? image.flat(storage).buffer() : image.buffer(storage));
        };
        for (size_t i = 0; i < input_count(); ++i) {
            add_tensor(i);
        }
        if (kernel.is_flat) {
            arguments.add(static_cast<int32_t>(given(0).pixel_size(rows)));
        }
        const ImageView result =
            kernel.is_flat ? given(input_count()).flat(rows) : given(input_count());
        for (const Axis &axis : {result.x, result.y, result.c, result.n}) {
            arguments.add(static_cast<int32_t>(axis.extent));
        }
        for (const NamedScalar &scalar : kernel.scalars) {
            add_scalar(arguments, scalar);
        }
        add_tensor(input_count());
        invocation_.call.check(function_of(kernel)(arguments.data()));
    }

    void add_scalar(KernelArguments &arguments, const NamedScalar &scalar) const {
        const Arguments &given = invocation_.arguments;
        if (scalar.kind == NamedScalar::Kind::integer) {
            arguments.add(static_cast<int32_t>(integer(scalar.name)));
        } else if (scalar.kind == NamedScalar::Kind::real) {
            arguments.add(given.real(scalar.name));
        } else if (scalar.kind == NamedScalar::Kind::sample) {
            arguments.add(encode(given.real(scalar.name), invocation_.inputs[0].type).value_or(0));
        } else {
            static constexpr std::array kNone{0.0};
            const std::span<const double> reals =
                given.has(scalar.name) ? given.reals(scalar.name) : kNone;
            arguments.add(Buffer(const_cast<double *>(reals.data()), ElementType::f64,
                                 {{std::ssize(reals), 1}}));
        }
    }

    Invocation &invocation_;
    const Traits &traits_;
    int output_;
};

// Also sets the layout that they give.
Traits traits_of(Invocation &invocation) {
    std::array<TensorType, kMaxInputs> types;
    std::ranges::transform(invocation.inputs, types.begin(),
                           [](const View &view) { return type_of(view); });
    const StripPlace *strip = invocation.strip;
    if (strip != nullptr) {
        types[0] = strip->whole_input;
    }
    Traits traits =
        invocation.op.traits({types.data(), invocation.inputs.size()}, invocation.arguments);
    if (strip != nullptr) {
        traits.derived.insert(traits.derived.begin(), {{"source_top", strip->source_top},
                                                       {"result_top", strip->result_top}});
    }
    if (traits.layout) {
        invocation.set_layout(*traits.layout);
    }
    return traits;
}

} // namespace

const PrebuiltKernel *choose_prebuilt(Invocation &invocation,
                                      std::span<const PrebuiltKernel> kernels) {
    return PrebuiltCall(invocation, traits_of(invocation), 0).choose(kernels);
}

void run_prebuilt(Invocation &invocation, std::span<const PrebuiltKernel> kernels) {
    const Traits traits = traits_of(invocation);
    const auto alpha = std::ranges::find(traits.derived, kWeighsByAlpha, &DerivedParameter::name);
    if (alpha != traits.derived.end() && alpha->value.is(1) && !invocation.call.is_on_device()) {
        run_weighing_by_alpha(invocation, [&](Invocation &plain) { run_prebuilt(plain, kernels); });
        return;
    }
    for (int output = 0; output < std::ssize(invocation.outputs); ++output) {
        PrebuiltCall(invocation, traits, output).run(kernels);
    }
}

} // namespace sylvite
