#include "generators/emit/family.h"

#include "generators/emit/targets.h"

#include <bit>

namespace sylvite::aot {
namespace {

std::string symbol_of(const KernelVariant &variant, int level) {
    std::string symbol = "sylvite_kernel_" + variant.kernel;
    for (const std::string_view tag : variant.tags) {
        symbol += message("_{}", tag);
    }
    return message("{}_{}", symbol, level);
}

} // namespace

std::vector<int> built_levels(TargetSet targets, LevelSet levels) {
    if (targets == TargetSet::device) {
        std::vector devices{kCudaLevel, kOpenClLevel};
        std::erase_if(devices, [&](int level) { return (levels >> level & 1) == 0; });
        return devices;
    }
    constexpr std::array<LevelSet, 4> kOnX86{0b0110, 0b1100, 0b1110, 0b1000};
    constexpr std::array<LevelSet, 4> kElsewhere{0b0010, 0b0010, 0b0010, 0};
    const bool x86 = Halide::get_host_target().arch == Halide::Target::X86;
    const LevelSet offered = (x86 ? kOnX86 : kElsewhere).at(static_cast<size_t>(targets));
    std::set<int> built;
    for (int asked = SYLVITE_SIMD_BASELINE; asked <= SYLVITE_SIMD_AVX512; ++asked) {
        const LevelSet allowed = offered & ((2U << asked) - 1);
        if ((levels >> asked & 1) != 0 && allowed != 0) {
            built.insert(static_cast<int>(std::bit_width(allowed)) - 1);
        }
    }
    return {built.begin(), built.end()};
}

std::string kernel_table(const Family &variants, LevelSet levels) {
    std::map<std::string, std::vector<const KernelVariant *>> kernels;
    for (const KernelVariant &variant : variants) {
        kernels[variant.kernel].push_back(&variant);
    }
    std::string text = "#pragma once\n\n#include \"runtime/dispatch/kernel_table.h\"\n\n"
                       "namespace sylvite::kernels {\n";
    for (const auto &[kernel, members] : kernels) {
        Signature signature;
        members.front()->define(signature, kernel_target(SYLVITE_SIMD_BASELINE));
        text += message("\nusing {}_function = int({});\n", kernel, signature.declaration());
        std::string rows;
        for (const KernelVariant *variant : members) {
            std::vector<std::string> by_level(SYLVITE_SIMD_AVX512 + 1, "nullptr");
            for (const int level : built_levels(variant->targets, levels)) {
                by_level[level] = symbol_of(*variant, level);
                text += message("extern \"C\" {}_function {};\n", kernel, by_level[level]);
            }
            std::string tags;
            for (const std::string_view tag : variant->tags) {
                tags += message("\"{}\", ", tag);
            }
            rows += message("    {{{{{}}}, {{{}}}}},\n", tags, join(by_level));
        }
        text += message("constexpr std::array<Variant<{0}_function>, {1}> {0}{{{{\n{2}}}}};\n",
                        kernel, members.size(), rows);
    }
    return text + "\n} // namespace sylvite::kernels\n";
}

std::vector<std::string> compile_level(const Family &variants, LevelSet levels, int level,
                                       const std::filesystem::path &cache,
                                       const std::filesystem::path &directory) {
    std::vector<std::string> objects;
    std::vector<Job> jobs;
    for (const KernelVariant &variant : variants) {
        if (std::ranges::count(built_levels(variant.targets, levels), level) > 0) {
            objects.push_back(directory / (symbol_of(variant, level) + ".o"));
            jobs.push_back(
                cached_compile(variant.define, kernel_target(level), false, cache, objects.back()));
        }
    }
    run_jobs(jobs, 1);
    return objects;
}

} // namespace sylvite::aot
