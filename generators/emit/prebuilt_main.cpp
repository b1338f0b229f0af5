// The program that writes the prebuilt kernels of every operator, and the tables that find them.
#include "generators/emit/exit_status.h"
#include "generators/emit/kernel_cache.h"
#include "generators/emit/machines.h"
#include "generators/emit/object_file.h"
#include "generators/emit/prebuilt_table.h"
#include "generators/emit/targets.h"
#include "runtime/core/cpu.h"

#include <CLI/CLI.hpp>

namespace sylvite::aot {
namespace {

// A table whose text is as before keeps its date, so that it is not compiled again.
void write_tables(const PrebuiltSet &set, const std::filesystem::path &directory) {
    std::filesystem::create_directories(directory);
    for (const Operator *op : every_operator()) {
        const std::filesystem::path file = directory / message("{}.cpp", op->name);
        const std::string text = set.table_source(*op);
        const std::vector bytes(text.begin(), text.end());
        if (!std::filesystem::exists(file) || ir::read_entire_file(file) != bytes) {
            ir::write_entire_file(file, bytes);
        }
    }
}

// Returns the object files, which it leaves as links in `directory`.
std::vector<std::string> compile_kernels(const PrebuiltSet &set, const std::filesystem::path &cache,
                                         const std::filesystem::path &directory) {
    std::filesystem::create_directories(cache);
    std::filesystem::create_directories(directory);
    std::vector<std::string> objects;
    std::vector<Job> jobs;
    for (const BuiltKernel &kernel : set.kernels()) {
        const auto define = [&kernel](Signature &signature, const Halide::Target &target) {
            define_prebuilt(signature, kernel.listed, target,
                            kernel.record != nullptr ? kernel.record->knobs(kernel.listed, target)
                                                     : GroupKnobs());
        };
        objects.push_back(directory / (kernel.symbol + ".o"));
        jobs.push_back(
            cached_compile(define, halide_target(kernel.target), true, cache, objects.back()));
    }
    run_jobs(jobs, available_cpus());
    return objects;
}

void generate(int argc, char **argv) {
    setenv("SYLVITE_DEBUG", "1", 0);
    std::string names;
    std::string tables;
    std::string archive;
    std::string cache;
    CLI::App app("Writes the prebuilt kernels.");
    app.add_option("--targets", names, "Those of the build, with commas between")->required();
    app.add_option("--tables", tables, "The folder for each operator's table");
    app.add_option("--archive", archive, "The static library to write")
        ->needs(app.add_option("--cache", cache, "Where compiled kernels are kept"));
    app.parse(argc, argv);
    std::vector<KernelTarget> targets;
    std::ranges::transform(machines_for(names), std::back_inserter(targets), &Machine::hardware);
    const PrebuiltRecords records(SYLVITE_RECORDS);
    const PrebuiltSet set(targets, records);
    // Defining a kernel here would change the names in those that children define afterwards.
    if (!archive.empty()) {
        write_archive(compile_kernels(set, cache, archive + ".members"), archive);
    }
    if (!tables.empty()) {
        write_tables(set, tables);
    }
}

} // namespace
} // namespace sylvite::aot

int main(int argc, char **argv) {
    return sylvite::aot::exit_status_of([&] { sylvite::aot::generate(argc, argv); });
}
