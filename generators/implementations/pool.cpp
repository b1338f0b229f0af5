#include "generators/algorithms/pool_grad.h"
#include "generators/implementations/implementation.h"

namespace sylvite::aot {
namespace {

// With a stride of 1, the windows of flat rows are those of a plane, dilated by the pixel size.
Window window_of(Site &site, const Var &axis) {
    const Expr unit = axis.same_as(x) ? site.pixel : 1;
    const auto field = [&](size_t i) {
        return site.integer(kWindowFields.at(i)[axis.same_as(x) ? 0 : 1]);
    };
    return {field(0) * unit, field(1),        field(2),       field(3) * unit,
            field(4) * unit, field(5) * unit, field(6) * unit};
}

Func max_backward(Site &site) {
    return max_pool_grad(site.inputs[0], site.upstream(), window_of(site, x), window_of(site, y),
                         Dense::overreadable)
        .result;
}

Func average_backward(Site &site) {
    return avg_pool_grad(site.upstream(), window_of(site, x), window_of(site, y),
                         site.flag("count_include_pad"), Dense::overreadable)
        .result;
}

// The usual windows of f32 go in front. Forward, they store no stage, and so suit either layout.
std::vector<Prebuilt> device_kernels(const Operator &op) {
    const auto general = [&](ElementType type) {
        return any_strides(std::vector(op.inputs.size() + 1, type));
    };
    std::vector<Prebuilt> kernels;
    for (const PoolForm &form : kPoolForms) {
        const Prebuilt special = general(ElementType::f32)
                                     .with({{"column_taps", form.taps},
                                            {"row_taps", form.taps},
                                            {"column_stride", form.stride},
                                            {"row_stride", form.stride},
                                            {"column_dilation", 1},
                                            {"row_dilation", 1}});
        if (op.inputs.size() > 1) {
            kernels.push_back(special.interleaved());
        }
        kernels.push_back(special);
    }
    kernels.push_back(general(ElementType::f32).interleaved());
    std::ranges::transform(op.inputs[0].types, std::back_inserter(kernels), general);
    return kernels;
}

} // namespace

Recipe recipe::max_pool() {
    return {[](Site &site) {
                return algorithm::max_pool(site.inputs[0], window_of(site, x), window_of(site, y),
                                           Dense::overreadable)
                    .result;
            },
            max_backward,
            {},
            device_kernels(describe::max_pool())};
}

Recipe recipe::max_pool_grad() {
    return {max_backward, nullptr, {}, device_kernels(describe::max_pool_grad())};
}

Recipe recipe::avg_pool() {
    return {[](Site &site) {
                return algorithm::avg_pool(site.inputs[0], window_of(site, x), window_of(site, y),
                                           site.flag("count_include_pad"), Dense::overreadable)
                    .result;
            },
            average_backward,
            {},
            device_kernels(describe::avg_pool())};
}

Recipe recipe::avg_pool_grad() {
    return {average_backward, nullptr, {}, device_kernels(describe::avg_pool_grad())};
}

} // namespace sylvite::aot
