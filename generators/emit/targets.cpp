#include "generators/emit/targets.h"

namespace sylvite::aot {

using Halide::Target;

Target for_the_runtime(const Target &machine) {
    Target target = machine;
    target.set_features(
        {Target::UserContext, Target::NoRuntime, Target::NoBoundsQuery, Target::LargeBuffers});
    return target;
}

Target halide_target(const KernelTarget &given) {
    Target target(Target::Linux,
                  given.architecture == Architecture::x86_64 ? Target::X86 : Target::ARM, 64);
    if (given.gpu == GpuApi::cuda) {
        target.set_features({Target::CUDA, Target::CUDACapability75});
    } else if (given.gpu == GpuApi::opencl) {
        target.set_features({Target::OpenCL, Target::CLDoubles, Target::CLAtomics64});
    }
    if (given.simd >= SYLVITE_SIMD_AVX2) {
        target.set_features({Target::SSE41, Target::AVX, Target::AVX2, Target::FMA, Target::F16C});
    }
    if (given.simd >= SYLVITE_SIMD_AVX512) {
        target.set_features({Target::AVX512, Target::AVX512_Skylake});
    }
    return for_the_runtime(target);
}

KernelTarget kernel_target(const Target &target) {
    const Architecture architecture =
        target.arch == Target::X86 ? Architecture::x86_64 : Architecture::arm64;
    if (target.has_gpu_feature()) {
        return KernelTarget::of(target.has_feature(Target::CUDA) ? GpuApi::cuda : GpuApi::opencl,
                                architecture);
    }
    const bool has_avx512 = target.features_any_of(
        {Target::AVX512, Target::AVX512_Skylake, Target::AVX512_Cannonlake, Target::AVX512_Zen4,
         Target::AVX512_Zen5, Target::AVX512_SapphireRapids});
    const bool has_avx = target.features_any_of({Target::AVX, Target::AVX2, Target::FMA});
    return {has_avx512 ? SYLVITE_SIMD_AVX512
            : has_avx  ? SYLVITE_SIMD_AVX2
                       : SYLVITE_SIMD_BASELINE,
            GpuApi::none, architecture};
}

} // namespace sylvite::aot
