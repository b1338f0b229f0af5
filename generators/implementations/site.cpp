#include "generators/implementations/site.h"

#include "generators/implementations/widened_inputs.h"
#include "schedules/cpu/tiles.h"
#include "schedules/gpu/tiles.h"

namespace sylvite::aot {

Func Site::compute(Func (*body)(Site &), std::span<const ElementType> types, const Expr &is_bf16) {
    if (!is_bf16.defined()) {
        return body(*this);
    }
    halves_ = {is_bf16, converts_f16(target)};
    gives_halves_ = is_half(types.back());
    type = gives_halves_ ? Halide::Float(32) : type;
    WidenedInputs wide(halves_);
    for (size_t i = 0; i < inputs.size(); ++i) {
        inputs[i] = is_half(types[i]) ? wide.add(inputs[i]) : inputs[i];
    }
    const Func values = narrowed(body(*this));
    wide.mask_only_loads(values);
    return values;
}

Expr Site::narrowed(const Expr &value) const {
    return gives_halves_ ? halves_.narrowed(value) : value;
}

Func Site::narrowed(const Func &values) const {
    if (!gives_halves_ || !values.type().is_float()) {
        return values;
    }
    Func halves("halves");
    const auto *first = values.value().as<ir::Call>();
    if (first == nullptr || !first->is_intrinsic(ir::Call::undef)) {
        halves(values.args()) = narrowed(Expr(values(values.args())));
        return halves;
    }
    // Its updates scatter each element to its place, so they must store the halves themselves.
    halves(values.args()) = Halide::undef<uint16_t>();
    for (int i = 0; i < values.num_update_definitions(); ++i) {
        halves(values.update_args(i)) = narrowed(values.update_value(i));
    }
    return halves;
}

Image Site::overreadable_input(size_t index) const {
    const Image &image = inputs.at(index);
    return overreadable(image, vector_axis == VectorAxis::flat &&
                                       cpu::has_masked_loads(image.type(), target)
                                   ? Dense::x
                                   : Dense::none);
}

Func Site::tiled(const Func &value) const {
    const StagedOutput output(narrowed(value));
    if (!is_on_device()) {
        cpu::schedule_tiles(output, {VectorAxis::planes}, {}, target);
        return output.result;
    }
    gpu::schedule_tiles(output,
                        {.width = result.width,
                         .channels = result.channels,
                         .is_interleaved = gpu::lies_interleaved(output.result),
                         .may_share = false},
                        {});
    return output.result;
}

Image Site::stored(const Image &size, const Func &value) const {
    StagedOutput output(value);
    if (is_on_device()) {
        gpu::schedule_tiles(output, {size.width, size.channels, ir::const_false(), false, false},
                            {});
    } else {
        cpu::schedule_tiles(output, {.vector_axis = VectorAxis::planes, .is_scratch = true}, {},
                            target);
    }
    return overreadable(size.with(output.result.compute_root()), Dense::none);
}

Dense dense_load(VectorAxis axis, Access access, Storage storage, Type type,
                 const Halide::Target &target) {
    if (!cpu::has_masked_loads(type, target)) {
        return Dense::none;
    }
    if (axis == VectorAxis::channels) {
        return storage >= Storage::interleaved ? Dense::c : Dense::none;
    }
    return storage == Storage::planar && access != Access::gather ? Dense::x : Dense::none;
}

} // namespace sylvite::aot
