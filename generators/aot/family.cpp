#include "generators/aot/family.h"

#include "generators/aot/object_file.h"
#include "generators/aot/targets.h"

#include <sys/wait.h>
#include <unistd.h>

#include <bit>

namespace sylvite::aot {
namespace {

// The variant is built at `level` if some level that callers may ask for would choose that one.
bool is_built(const KernelVariant &variant, LevelSet levels, int level) {
    constexpr std::array<LevelSet, 4> kOnX86{0b0110, 0b1100, 0b1110, 0b1000};
    constexpr std::array<LevelSet, 4> kElsewhere{0b0010, 0b0010, 0b0010, 0};
    const bool x86 = Halide::get_host_target().arch == Halide::Target::X86;
    const LevelSet offered = (x86 ? kOnX86 : kElsewhere).at(static_cast<size_t>(variant.tier));
    for (int asked = level; asked <= SYLVITE_SIMD_AVX512; ++asked) {
        const LevelSet allowed = offered & ((2U << asked) - 1);
        if ((levels >> asked & 1) != 0 && std::bit_floor(allowed) == 1U << level) {
            return true;
        }
    }
    return false;
}

std::string symbol_of(const KernelVariant &variant, int level) {
    std::string symbol = "sylvite_kernel_" + variant.kernel;
    for (const std::string_view tag : variant.tags) {
        symbol += message("_{}", tag);
    }
    return message("{}_{}", symbol, level);
}

// Leaves a link to the object at `link`.
void compile(const KernelVariant &variant, int level, const std::filesystem::path &cache,
             const std::filesystem::path &link) {
    const Halide::Target target = kernel_target(static_cast<sylvite_simd>(level));
    Signature signature;
    variant.define(signature, target);
    const std::string symbol = symbol_of(variant, level);
    const size_t key = std::hash<std::string>()(
        message("{} {} {}", HALIDE_VERSION_MAJOR, target.to_string(), signature.fingerprint()));
    const std::filesystem::path object = cache / message("{}-{}.o", symbol, key);
    if (!std::filesystem::exists(object)) {
        write_kernel_object(signature.pipeline().compile_to_module(signature.arguments(), symbol,
                                                                   target,
                                                                   Halide::LinkageType::External),
                            object);
    }
    std::filesystem::remove(link);
    std::filesystem::create_symlink(std::filesystem::absolute(object), link);
}

} // namespace

std::string kernel_table(const Family &variants, LevelSet levels) {
    std::map<std::string, std::vector<const KernelVariant *>> kernels;
    for (const KernelVariant &variant : variants) {
        kernels[variant.kernel].push_back(&variant);
    }
    std::string text = "#pragma once\n\n#include \"runtime/ops/dispatch/kernel_table.h\"\n\n"
                       "namespace sylvite::kernels {\n";
    for (const auto &[kernel, members] : kernels) {
        Signature signature;
        members.front()->define(signature, kernel_target(SYLVITE_SIMD_BASELINE));
        text += message("\nusing {}_function = int({});\n", kernel, signature.declaration());
        std::string rows;
        for (const KernelVariant *variant : members) {
            std::vector<std::string> by_level(SYLVITE_SIMD_AVX512 + 1, "nullptr");
            for (int level = SYLVITE_SIMD_BASELINE; level <= SYLVITE_SIMD_AVX512; ++level) {
                if (is_built(*variant, levels, level)) {
                    by_level[level] = symbol_of(*variant, level);
                    text += message("extern \"C\" {}_function {};\n", kernel, by_level[level]);
                }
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
    std::filesystem::create_directories(cache);
    std::filesystem::create_directories(directory);
    std::vector<std::string> objects;
    for (const KernelVariant &variant : variants) {
        if (!is_built(variant, levels, level)) {
            continue;
        }
        objects.push_back(directory / (symbol_of(variant, level) + ".o"));
        // Halide numbers its names from a process-wide counter. With a process each, a kernel's
        // cache key does not depend on the kernels before it.
        const pid_t child = fork();
        if (child == 0) {
            compile(variant, level, cache, objects.back());
            std::_Exit(0);
        }
        int status = -1;
        if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
            throw std::runtime_error("could not compile " + symbol_of(variant, level));
        }
    }
    return objects;
}

} // namespace sylvite::aot
