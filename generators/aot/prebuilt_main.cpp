// The program that writes the prebuilt kernels of every recipe, and the table that finds them.
#include "generators/aot/generator_main.h"
#include "generators/aot/prebuilt_kernel.h"
#include "generators/aot/targets.h"
#include "runtime/core/cpu.h"

namespace sylvite::aot {
namespace {

// Defines `name` as an array of `entries`, and returns what stands for it.
std::string listed(std::string &text, std::string_view type, const std::string &name,
                   const std::vector<std::string> &entries) {
    if (entries.empty()) {
        return "{}";
    }
    text += message("constexpr {} {}[]{{{}}};\n", type, name, join(entries));
    return name;
}

std::string table_row(std::string &text, const std::string &name, const Prebuilt &kernel,
                      const std::vector<NamedScalar> &named,
                      const std::vector<std::string> &by_level) {
    std::vector<std::string> tensors;
    std::vector<std::string> folded;
    std::vector<std::string> scalars;
    for (const TensorForm &form : kernel.tensors) {
        tensors.push_back(message("{{ElementType::{}, Storage({}), {}}}", form.type,
                                  static_cast<int>(form.storage), form.channels));
    }
    for (const FoldedValue &value : kernel.folded) {
        folded.push_back(message("{{\"{}\", {}}}", value.name, value.value));
    }
    for (const NamedScalar &scalar : named) {
        scalars.push_back(message("{{\"{}\", NamedScalar::Kind({})}}", scalar.name,
                                  static_cast<int>(scalar.kind)));
    }
    return message("{{{}, {}, {}, {}, {}, {}, {{{}}}}}\n", kernel.output,
                   kernel.form == fusion::Form::flat, kernel.moves_bits,
                   listed(text, "TensorForm", name + "_tensors", tensors),
                   listed(text, "FoldedValue", name + "_folded", folded),
                   listed(text, "NamedScalar", name + "_scalars", scalars), join(by_level));
}

// Operators keep their kernels' names when others are added, and so keep their cached objects.
std::string name_of(const Operator &op, size_t index) {
    return message("{}_{}", op.name, index);
}

std::string symbol_of(const std::string &name, int level) {
    return message("sylvite_prebuilt_{}_{}", name, level);
}

std::string table(LevelSet levels) {
    std::string text = "#include \"runtime/ops/dispatch/invocation.h\"\n"
                       "#include \"runtime/ops/dispatch/prebuilt.h\"\n\nnamespace sylvite {\n";
    for (const Operator *op : catalogue()) {
        const Recipe recipe = recipe_of(*op);
        std::vector<std::string> rows;
        for (const Prebuilt &kernel : recipe.prebuilt) {
            const std::string name = name_of(*op, rows.size());
            std::vector<std::string> by_level(SYLVITE_SIMD_AVX512 + 1, "nullptr");
            for (const int level : built_levels(kernel.tier, levels)) {
                by_level[level] = symbol_of(name, level) + "_argv";
                text += message("extern \"C\" int {}(void **);\n", by_level[level]);
            }
            Signature signature;
            const auto scalars =
                define_prebuilt(signature, recipe, kernel, kernel_target(SYLVITE_SIMD_BASELINE));
            rows.push_back(table_row(text, name, kernel, scalars, by_level));
        }
        if (!rows.empty()) {
            const std::string kernels =
                listed(text, "PrebuiltKernel", message("{}_kernels", op->name), rows);
            text += message(
                "void run::{}(Invocation &invocation) {{ run_prebuilt(invocation, {}); }}\n\n",
                op->name, kernels);
        }
    }
    return text + "} // namespace sylvite\n";
}

std::vector<std::string> compile_all(LevelSet levels, const std::filesystem::path &cache,
                                     const std::filesystem::path &directory) {
    std::vector<std::string> objects;
    std::vector<Job> jobs;
    for (const Operator *op : catalogue()) {
        const Recipe recipe = recipe_of(*op);
        for (size_t i = 0; i < recipe.prebuilt.size(); ++i) {
            const auto define = [=](Signature &signature, const Halide::Target &target) {
                define_prebuilt(signature, recipe, recipe.prebuilt[i], target);
            };
            for (const int level : built_levels(recipe.prebuilt[i].tier, levels)) {
                const std::string symbol = symbol_of(name_of(*op, i), level);
                objects.push_back(directory / (symbol + ".o"));
                jobs.push_back(cached_compile(define,
                                              kernel_target(static_cast<sylvite_simd>(level)), true,
                                              cache, objects.back()));
            }
        }
    }
    run_jobs(jobs, available_cpus());
    return objects;
}

} // namespace
} // namespace sylvite::aot

int main(int argc, char **argv) {
    using namespace sylvite::aot;
    return generator_main(argc, argv, table,
                          [](LevelSet levels, int, const auto &cache, const auto &directory) {
                              return compile_all(levels, cache, directory);
                          });
}
