// The Halide target behind each of Sylvite's.
#pragma once

#include "runtime/base/target.h"

#include <Halide.h>

namespace sylvite::aot {

// `machine` as Sylvite's runtime calls kernels: with a Call for a context, and 64-bit offsets.
Halide::Target for_the_runtime(const Halide::Target &machine);

Halide::Target halide_target(const KernelTarget &target);

// Its kind of device, or the narrowest target whose CPUs may run its code.
KernelTarget kernel_target(const Halide::Target &target);

} // namespace sylvite::aot
