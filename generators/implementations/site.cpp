#include "generators/implementations/site.h"

#include "schedules/cpu/tiles.h"
#include "schedules/gpu/tiles.h"

namespace sylvite::aot {

Image Site::overreadable_input(size_t index) const {
    const Image &image = inputs.at(index);
    return overreadable(image, vector_axis == VectorAxis::flat &&
                                       cpu::has_masked_loads(image.type(), target)
                                   ? Dense::x
                                   : Dense::none);
}

Func Site::tiled(const Func &value) const {
    const StagedOutput output(value);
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
