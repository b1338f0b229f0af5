#include "generators/emit/targets.h"

namespace sylvite::aot {

using Halide::Target;

Target kernel_target(const Target &machine) {
    Target target = machine;
    target.set_features(
        {Target::UserContext, Target::NoRuntime, Target::NoBoundsQuery, Target::LargeBuffers});
    return target;
}

int level_of(const Target &target) {
    if (target.has_gpu_feature()) {
        return target.has_feature(Target::CUDA) ? kCudaLevel : kOpenClLevel;
    }
    if (target.features_any_of({Target::AVX512, Target::AVX512_Skylake, Target::AVX512_Cannonlake,
                                Target::AVX512_Zen4, Target::AVX512_Zen5,
                                Target::AVX512_SapphireRapids})) {
        return SYLVITE_SIMD_AVX512;
    }
    return target.features_any_of({Target::AVX, Target::AVX2, Target::FMA}) ? SYLVITE_SIMD_AVX2
                                                                            : SYLVITE_SIMD_BASELINE;
}

Target kernel_target(int level, Target::Arch arch) {
    Target target(Target::Linux, arch, 64);
    if (is_device_level(level)) {
        target.set_features(
            level == kCudaLevel
                ? std::vector{Target::CUDA, Target::CUDACapability80}
                : std::vector{Target::OpenCL, Target::CLDoubles, Target::CLAtomics64});
        return kernel_target(target);
    }
    if (level >= SYLVITE_SIMD_AVX2) {
        target.set_features({Target::SSE41, Target::AVX, Target::AVX2, Target::FMA, Target::F16C});
    }
    if (level >= SYLVITE_SIMD_AVX512) {
        target.set_features({Target::AVX512, Target::AVX512_Skylake});
    }
    return kernel_target(target);
}

} // namespace sylvite::aot
