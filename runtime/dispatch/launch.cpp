#include "runtime/dispatch/launch.h"

#include "runtime/core/kernel_arguments.h"

namespace sylvite {
namespace {

void add_scalar(KernelArguments &arguments, const PassedScalar &scalar, const CallValues &values,
                ElementType element) {
    if (scalar.kind == PassedScalar::Kind::integer) {
        arguments.add(static_cast<int32_t>(values.integer(scalar.slot)));
        return;
    }
    const Value &value = values.arguments.at(scalar.slot.index);
    if (scalar.kind == PassedScalar::Kind::real) {
        arguments.add(value.number);
    } else if (scalar.kind == PassedScalar::Kind::sample) {
        arguments.add(encode(value.number, element).value_or(0));
    } else {
        static constexpr std::array kNone{0.0};
        const std::span reals = value.reals.empty() ? std::span<const double>(kNone) : value.reals;
        arguments.add(
            Buffer(const_cast<double *>(reals.data()), ElementType::f64, {{std::ssize(reals), 1}}));
    }
}

} // namespace

KernelFunction *function_for(const PrebuiltKernel &kernel, const Call &call) {
    const auto at = [&](const KernelTarget &target) { return kernel.functions[target.index()]; };
    const std::optional<KernelTarget> built = widest_with(call.target(), at);
    return built ? at(*built) : nullptr;
}

void require_built(const PrebuiltKernel *kernel, const Call &call) {
    if (kernel == nullptr) {
        throw Error(SYLVITE_UNSUPPORTED,
                    call.is_on_device()
                        ? message("this build has no kernels for {}", name_of(call.device()))
                        : message("this build has no kernel for SIMD level {}",
                                  static_cast<int>(call.target().simd)));
    }
}

int run_kernel(Call &call, const PrebuiltKernel &kernel, std::span<ImageView> images, Storage rows,
               const CallValues &values) {
    const Reshape reshape = kernel.needs.reshape;
    const size_t output = images.size() - 1;
    const ImageView &result = images[output];
    const ElementType element = result.type;
    const int64_t pixel_size =
        reshape == Reshape::flat_rows ? images[0].pixel_size(rows) : images[0].x.extent;
    for (size_t i = 0; i < images.size(); ++i) {
        // A kernel holds halves as their bits.
        const ElementType type = kernel.tensors[i].type;
        images[i].type = is_half(type) ? bits_type(type) : type;
        images[i].reshape(kernel.needs.reshape_of(kernel.tensors[i]), rows);
    }
    KernelArguments arguments(call, images.size() + kernel.scalars.size() + 5);
    for (size_t i = 0; i < output; ++i) {
        arguments.add(images[i].buffer(kernel.tensors[i].storage, kernel.tensors[i].lanes));
    }
    if (reshape != Reshape::none) {
        arguments.add(static_cast<int32_t>(pixel_size));
    }
    for (const Axis *axis : {&result.x, &result.y, &result.c, &result.n}) {
        arguments.add(static_cast<int32_t>(axis->extent));
    }
    for (const PassedScalar &scalar : kernel.scalars) {
        add_scalar(arguments, scalar, values, element);
    }
    arguments.add(result.buffer(kernel.tensors[output].storage, kernel.tensors[output].lanes));
    return function_for(kernel, call)(arguments.data());
}

} // namespace sylvite
