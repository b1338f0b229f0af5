// The prebuilt kernels of one operator family, each in several variants.
#pragma once

#include "generators/emit/kernel_cache.h"
#include "runtime/base/text.h"

#include <filesystem>
#include <functional>

namespace sylvite::aot {

// The SIMD levels that a variant is built for. On arm64 all but `avx512` are built for NEON.
enum class TargetSet : uint8_t {
    general, // AVX2 and baseline.
    fast,    // AVX-512 and AVX2, in front of a general variant.
    common,  // Every level.
    avx512,
    device, // CUDA and OpenCL.
};

struct KernelVariant {
    std::string kernel;
    std::vector<std::string_view> tags;
    TargetSet targets;
    Definition define;
};

using Family = std::vector<KernelVariant>;

// A variant's `define`, from a function that takes `options` after the signature and the target.
template <typename Define, typename... Options>
auto bound(Define define, Options... options) {
    return [=](Signature &signature, const Halide::Target &target) {
        define(signature, target, options...);
    };
}

// Kernels that only move elements are built once for each size.
inline constexpr std::array kBitTypes{ElementType::u8, ElementType::u16, ElementType::u32,
                                      ElementType::u64};

// Each generators/aot/kernels/FAMILY.cpp defines this.
Family family();

// Bit L is set for each level L that callers may ask for.
using LevelSet = unsigned;

// Those at which a kernel of `targets` is built, because some level of the set would choose it.
std::vector<int> built_levels(TargetSet targets, LevelSet levels);

// The header through which the runtime finds each variant.
std::string kernel_table(const Family &variants, LevelSet levels);

// The object files of one level, as links in `directory`. Those that `cache` lacks are compiled.
std::vector<std::string> compile_level(const Family &variants, LevelSet levels, int level,
                                       const std::filesystem::path &cache,
                                       const std::filesystem::path &directory);

} // namespace sylvite::aot
