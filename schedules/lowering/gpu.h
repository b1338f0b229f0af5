// What every GPU kernel needs after Halide has lowered it.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::gpu {

// Without `needs_f64`, kernels have no f64 in them.
void add_lowering_passes(Halide::Pipeline &pipeline, const Halide::Target &target, bool needs_f64);

// Halide enables the target's extensions in every OpenCL program, which a device without them then
// refuses. This leaves only those that the module's source uses. An atomic addition of 64 bits
// becomes two of 32, and must be to global memory.
void drop_unused_extensions(const Halide::Module &module);

} // namespace sylvite::gpu
