// What every GPU kernel needs after Halide has lowered it.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::gpu {

// Compiled kernels are cached under this, so it must change with the passes.
constexpr int kLoweringVersion = 2;

void add_lowering_passes(Halide::Pipeline &pipeline, const Halide::Target &target);

} // namespace sylvite::gpu
