// What every GPU kernel needs after Halide has lowered it.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::gpu {

void add_lowering_passes(Halide::Pipeline &pipeline, const Halide::Target &target);

// Halide enables the target's extensions in every OpenCL program, which a device without them then
// refuses. This leaves only those that the module's source uses.
void drop_unused_extensions(const Halide::Module &module);

} // namespace sylvite::gpu
