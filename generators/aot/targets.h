// The Halide target behind each SIMD level.
#pragma once

#include "sylvite/core.h"

#include <Halide.h>

namespace sylvite::aot {

// `machine` as Sylvite's runtime calls kernels: with a Call for a context, and 64-bit offsets.
Halide::Target kernel_target(const Halide::Target &machine);

Halide::Target kernel_target(sylvite_simd level,
                             Halide::Target::Arch arch = Halide::get_host_target().arch);

// The narrowest level whose CPUs may run code for `target`.
sylvite_simd level_of(const Halide::Target &target);

} // namespace sylvite::aot
