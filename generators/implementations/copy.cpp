#include "schedules/cpu/copy.h"
#include "generators/implementations/implementation.h"

namespace sylvite::aot {
namespace {

template <auto schedule>
Func copied(Site &site) {
    const Func result = define("copy", site.inputs[0].here());
    schedule(site.buffers[0], result, site.target);
    return result;
}

} // namespace

Implementations implement::copy() {
    Variant transposing = any_planes({ElementType::u32, ElementType::u32});
    transposing.tensors[1].storage = Storage::planar;
    return {{.name = "transposed",
             .condition = {{"transposes", 1}},
             .loops = Loops::own,
             .forward = copied<cpu::schedule_transposed_copy>,
             .on_cpu = {transposing}},
            {.name = "strided",
             .loops = Loops::own,
             .forward = copied<cpu::schedule_copy>,
             .on_cpu = moving_bits(VectorAxis::planes)}};
}

} // namespace sylvite::aot
