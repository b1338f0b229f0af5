// What every GPU kernel needs after Halide has lowered it.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::gpu {

void add_lowering_passes(Halide::Pipeline &pipeline, const Halide::Target &target);

} // namespace sylvite::gpu
