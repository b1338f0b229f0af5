// The program that writes the prebuilt kernels of every recipe, and the table that finds them.
#include "generators/emit/generator_main.h"
#include "generators/emit/prebuilt_records.h"
#include "generators/emit/targets.h"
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
    for (const TensorLayout &form : kernel.tensors) {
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
                   kernel.form == VectorAxis::flat, kernel.moves_bits,
                   listed(text, "TensorLayout", name + "_tensors", tensors),
                   listed(text, "FoldedValue", name + "_folded", folded),
                   listed(text, "NamedScalar", name + "_scalars", scalars), join(by_level));
}

struct Listed {
    std::string name; // It stays when operators are added, and so does its cached object.
    Prebuilt kernel;
    std::vector<int> levels;
};

std::vector<Listed> kernels_of(const Operator &op, bool on_device, LevelSet levels) {
    const Recipe recipe = recipe_of(op);
    std::vector<Listed> all;
    for (const Prebuilt &kernel : on_device ? recipe.on_device : recipe.prebuilt) {
        all.push_back({message("{}_{}{}", op.name, on_device ? "device_" : "", all.size()), kernel,
                       built_levels(on_device ? TargetSet::device : kernel.targets, levels)});
    }
    return all;
}

std::string symbol_of(const std::string &name, int level) {
    return message("sylvite_prebuilt_{}_{}", name, level);
}

void add_runner(std::string &text, const Operator &op, bool on_device, LevelSet levels) {
    std::vector<std::string> rows;
    for (const auto &[name, kernel, built] : kernels_of(op, on_device, levels)) {
        std::vector<std::string> by_level(kLevelCount, "nullptr");
        for (const int level : built) {
            by_level[level] = symbol_of(name, level) + "_argv";
            text += message("extern \"C\" int {}(void **);\n", by_level[level]);
        }
        Signature signature;
        const auto scalars =
            define_prebuilt(signature, recipe_of(op), kernel,
                            kernel_target(on_device ? kCudaLevel : SYLVITE_SIMD_BASELINE))
                .scalars;
        rows.push_back(table_row(text, name, kernel, scalars, by_level));
    }
    if (!rows.empty()) {
        const std::string space = on_device ? "run_on_device" : "run";
        const std::string kernels =
            listed(text, "PrebuiltKernel", message("{}_{}_kernels", op.name, space), rows);
        text +=
            message("void {}::{}(Invocation &invocation) {{ run_prebuilt(invocation, {}); }}\n\n",
                    space, op.name, kernels);
    }
}

std::string table(LevelSet levels) {
    std::string text = "#include \"runtime/dispatch/invocation.h\"\n"
                       "#include \"runtime/dispatch/prebuilt.h\"\n\nnamespace sylvite {\n";
    for (const Operator *op : catalogue()) {
        add_runner(text, *op, false, levels);
        add_runner(text, *op, true, levels);
    }
    return text + "} // namespace sylvite\n";
}

std::vector<std::string> compile_all(LevelSet levels, const std::filesystem::path &cache,
                                     const std::filesystem::path &directory) {
    std::vector<std::string> objects;
    std::vector<Job> jobs;
    const PrebuiltRecords records(SYLVITE_RECORDS);
    for (const Operator *op : catalogue()) {
        for (const bool on_device : {false, true}) {
            for (const Listed &listed : kernels_of(*op, on_device, levels)) {
                for (const int level : listed.levels) {
                    const auto define = [op, kernel = listed.kernel,
                                         knobs = records.knobs_for(*op, listed.kernel, level)](
                                            Signature &signature, const Halide::Target &target) {
                        define_prebuilt(signature, recipe_of(*op), kernel, target, knobs);
                    };
                    objects.push_back(directory / (symbol_of(listed.name, level) + ".o"));
                    jobs.push_back(
                        cached_compile(define, kernel_target(level), true, cache, objects.back()));
                }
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
