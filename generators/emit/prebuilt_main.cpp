// The program that writes the prebuilt kernels of every operator, and the tables that find them.
#include "generators/emit/exit_status.h"
#include "generators/emit/kernel_archive.h"
#include "generators/emit/kernel_cache.h"
#include "generators/emit/machines.h"
#include "generators/emit/prebuilt_table.h"
#include "generators/emit/targets.h"
#include "generators/emit/update_file.h"
#include "runtime/core/cpu.h"

#include <getopt.h>

namespace sylvite::aot {
namespace {

void write_tables(const PrebuiltSet &set, const std::filesystem::path &directory) {
    for (const Operator *op : every_operator()) {
        update_file(directory / message("{}.cpp", op->name), set.table_source(*op));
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
            const PrebuiltDefinition defined = define_prebuilt(
                signature, kernel.listed, target,
                kernel.record != nullptr ? kernel.record->knobs(kernel.listed, target)
                                         : GroupKnobs());
            require(defined.scalars == scalars_of(kernel.listed),
                    "{} reads other scalars than its table passes", kernel.symbol);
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
    // CLI11 would take longer to compile than the rest of this program.
    const std::array<option, 5> flags{{{"targets", required_argument, nullptr, 0},
                                       {"tables", required_argument, nullptr, 1},
                                       {"archive", required_argument, nullptr, 2},
                                       {"cache", required_argument, nullptr, 3}}};
    constexpr const char *kUsage = "usage: generate_prebuilt --targets NAME,NAME... "
                                   "[--tables FOLDER] [--archive FILE.a --cache FOLDER]";
    std::array<std::string, 4> values;
    for (int flag = 0; (flag = getopt_long(argc, argv, "", flags.data(), nullptr)) != -1;) {
        require(flag != '?', kUsage);
        values.at(flag) = optarg;
    }
    const auto &[names, tables, archive, cache] = values;
    require(optind == argc && !names.empty() && archive.empty() == cache.empty(), kUsage);
    std::vector<KernelTarget> targets;
    std::ranges::transform(machines_for(names), std::back_inserter(targets), &Machine::hardware);
    const PrebuiltRecords records(SYLVITE_RECORDS);
    const PrebuiltSet set(targets, records);
    // Defining a kernel here would change the names in those that children define afterwards.
    if (!archive.empty()) {
        write_kernel_archive(compile_kernels(set, cache, archive + ".members"), archive);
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
