// What a kernel is compiled for: an architecture, its SIMD instructions, and perhaps a GPU.
#pragma once

#include "sylvite/core.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sylvite {

enum class Architecture : uint8_t { x86_64, arm64 };

#ifdef __aarch64__
constexpr Architecture kHostArchitecture = Architecture::arm64;
#else
constexpr Architecture kHostArchitecture = Architecture::x86_64;
#endif

enum class GpuApi : uint8_t { none, cuda, opencl };

struct KernelTarget {
    sylvite_simd simd = SYLVITE_SIMD_BASELINE; // The host code of a GPU kernel needs no more.
    GpuApi gpu = GpuApi::none;
    Architecture architecture = kHostArchitecture;

    static constexpr KernelTarget of(GpuApi gpu, Architecture architecture = kHostArchitecture) {
        return {SYLVITE_SIMD_BASELINE, gpu, architecture};
    }

    [[nodiscard]] constexpr bool is_device() const { return gpu != GpuApi::none; }

    // Its place in a table that has an entry for each of kKernelTargets.
    [[nodiscard]] constexpr size_t index() const {
        return is_device() ? SYLVITE_SIMD_AVX512 - 1 + static_cast<size_t>(gpu) : simd - 1;
    }

    // The next target whose kernels a CPU of this one can also run.
    [[nodiscard]] constexpr std::optional<KernelTarget> narrower() const {
        if (simd == SYLVITE_SIMD_BASELINE) {
            return std::nullopt;
        }
        return KernelTarget{static_cast<sylvite_simd>(simd - 1), gpu, architecture};
    }

    friend constexpr bool operator==(const KernelTarget &, const KernelTarget &) = default;
};

constexpr std::array kKernelTargets{
    KernelTarget{SYLVITE_SIMD_BASELINE}, KernelTarget{SYLVITE_SIMD_AVX2},
    KernelTarget{SYLVITE_SIMD_AVX512}, KernelTarget::of(GpuApi::cuda),
    KernelTarget::of(GpuApi::opencl)};

// Holds a value for each target of one architecture, at the target's index().
template <typename Value>
using ByTarget = std::array<Value, kKernelTargets.size()>;

// The first of `target` and those narrower than it for which `has` is true.
template <typename Has>
constexpr std::optional<KernelTarget> widest_with(const KernelTarget &target, const Has &has) {
    std::optional<KernelTarget> found = target;
    while (found && !has(*found)) {
        found = found->narrower();
    }
    return found;
}

constexpr std::string_view name_of(Architecture architecture) {
    return architecture == Architecture::x86_64 ? "x86-64" : "arm-64";
}

// This is how --target and schedule records spell it.
constexpr std::string_view name_of(const KernelTarget &target) {
    constexpr ByTarget<std::string_view> kNames{"x86-64-baseline", "x86-64-avx2", "x86-64-avx512",
                                                "cuda", "opencl"};
    return target.architecture == Architecture::arm64 && !target.is_device()
               ? "arm-64-baseline"
               : kNames.at(target.index());
}

} // namespace sylvite
