// The Halide target behind each level.
#pragma once

#include "runtime/base/level.h"

#include <Halide.h>

namespace sylvite::aot {

// `machine` as Sylvite's runtime calls kernels: with a Call for a context, and 64-bit offsets.
Halide::Target kernel_target(const Halide::Target &machine);

Halide::Target kernel_target(int level, Halide::Target::Arch arch = Halide::get_host_target().arch);

// Its kind of device, or the narrowest level whose CPUs may run its code.
int level_of(const Halide::Target &target);

} // namespace sylvite::aot
