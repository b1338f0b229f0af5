#include "generators/algorithms/scale_sub_region.h"
#include "generators/implementations/implementation.h"

namespace sylvite::aot {
namespace {

Func scaled(Site &site) {
    Func regions("regions");
    regions(x, n) = to_type(Halide::Int(32), site.inputs[1].at(x, n, 0, 0));
    const Func result =
        scale_sub_region(site.inputs[0], site.pixel, regions, site.real("value")).result;
    return site.inputs.size() == 2 ? result
                                   : site.finish(result(x, y, c, n) + site.inputs[2].here());
}

std::vector<Prebuilt> device_kernels(const Operator &op) {
    std::vector<Prebuilt> kernels;
    for (const ElementType type : op.inputs[0].types) {
        for (const ElementType regions : op.inputs[1].types) {
            kernels.push_back(any_strides({type, regions, type}));
            if (op.inputs.size() > 2) {
                kernels.push_back(any_strides({type, regions, type, type}));
            }
        }
    }
    return kernels;
}

} // namespace

Recipe recipe::scale_sub_region() {
    return {scaled, scaled, {}, device_kernels(describe::scale_sub_region())};
}

Recipe recipe::scale_sub_region_grad() {
    return {scaled, nullptr, {}, device_kernels(describe::scale_sub_region_grad())};
}

} // namespace sylvite::aot
