#include "schedules/cpu/flow.h"
#include "generators/implementations/implementation.h"
#include "schedules/gpu/flow.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

Func motion(Site &site) {
    const Flow s = algorithm::flow(site.inputs[0], site.inputs[1], site.integer("max_displacement"),
                                   site.integer("radius"));
    if (site.is_on_device()) {
        gpu::schedule_flow(s);
    } else {
        cpu::schedule_flow(s, site.target);
    }
    return s.steps.back().kept.result;
}

Func colored(Site &site) {
    const Image &field = site.inputs[0];
    const Expr top = site.real("max_motion");
    if (site.is_on_device()) {
        return site.tiled(algorithm::flow_color(overreadable(field, Dense::none), top).result);
    }
    const FlowColor s = algorithm::flow_color(field, top);
    cpu::schedule_flow_color(s, field, site.target);
    return s.result;
}

Implementations everywhere(std::string_view name, Body forward,
                           const std::vector<std::vector<ElementType>> &types) {
    Variants variants;
    for (const std::vector<ElementType> &tensors : types) {
        variants.push_back(any_strides(tensors).with({}, tensors[0] == u8 ? TargetSet::common
                                                                          : TargetSet::general));
    }
    return {{.name = name,
             .loops = Loops::own,
             .forward = forward,
             .on_cpu = variants,
             .on_device = variants}};
}

} // namespace

Implementations implement::flow() {
    return everywhere("block_matching", motion, {{u8, u8, f32}, {u16, u16, f32}, {f32, f32, f32}});
}

Implementations implement::flow_color() {
    return everywhere("wheel", colored, {{f32, u8}});
}

} // namespace sylvite::aot
