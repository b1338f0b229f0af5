#include "schedules/cpu/copy.h"
#include "generators/implementations/implementation.h"

namespace sylvite::aot {
namespace {

template <auto schedule>
Func copied(Site &site) {
    const Func result = site.narrowed(define("copy", site.inputs[0].here()));
    schedule(site.buffers[0], result, site.target);
    return result;
}

Func converted_on_device(Site &site) {
    return site.tiled(site.overreadable_input(0).at);
}

} // namespace

Implementations implement::copy() {
    Variant transposing = any_planes({ElementType::u32, ElementType::u32});
    transposing.tensors[1].storage = Storage::planar;
    // Each converts from halves to f32, and then back.
    const Variant reals = any_planes({ElementType::f32, ElementType::f32});
    Variants on_cpu = moving_bits(VectorAxis::planes);
    Variants on_device;
    for (const size_t wide : {1, 0}) {
        on_cpu.push_back(reals.of_halves(ElementType::f16, {wide}));
        on_cpu.push_back(reals.of_halves(ElementType::bf16, {wide}));
        on_device =
            on_device + either_half(any_strides({ElementType::f32, ElementType::f32}), {wide});
    }
    return {{.name = "transposed",
             .condition = {{"transposes", 1}},
             .loops = Loops::own,
             .forward = copied<cpu::schedule_transposed_copy>,
             .on_cpu = {transposing}},
            {.name = "strided",
             .loops = Loops::own,
             .forward = copied<cpu::schedule_copy>,
             .on_cpu = on_cpu},
            {.name = "converted",
             .loops = Loops::own,
             .forward = converted_on_device,
             .on_device = on_device}};
}

} // namespace sylvite::aot
