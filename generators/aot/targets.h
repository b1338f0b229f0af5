// The Halide target behind each SIMD level.
#pragma once

#include "sylvite/core.h"

#include <Halide.h>

namespace sylvite::aot {

// `machine` as Sylvite's runtime calls kernels: with a Call for a context, and 64-bit offsets.
Halide::Target kernel_target(const Halide::Target &machine);

// For the architecture that this program runs on.
Halide::Target kernel_target(sylvite_simd level);

} // namespace sylvite::aot
