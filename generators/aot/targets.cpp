#include "generators/aot/targets.h"

namespace sylvite::aot {

using Halide::Target;

Target kernel_target(const Target &machine) {
    Target target = machine;
    target.set_features(
        {Target::UserContext, Target::NoRuntime, Target::NoBoundsQuery, Target::LargeBuffers});
    return target;
}

Target kernel_target(sylvite_simd level) {
    const Target host = Halide::get_host_target();
    Target target(host.os, host.arch, host.bits);
    if (level >= SYLVITE_SIMD_AVX2) {
        target.set_features({Target::SSE41, Target::AVX, Target::AVX2, Target::FMA, Target::F16C});
    }
    if (level >= SYLVITE_SIMD_AVX512) {
        target.set_features({Target::AVX512, Target::AVX512_Skylake});
    }
    return kernel_target(target);
}

} // namespace sylvite::aot
