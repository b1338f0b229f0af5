#include "generators/aot/pipeline/pipeline.h"

#include "generators/aot/jobs.h"
#include "generators/aot/object_file.h"
#include "generators/aot/pipeline/entry_points.h"
#include "generators/aot/pipeline/plan_writer.h"
#include "generators/aot/targets.h"
#include "runtime/core/cpu.h"
#include "schedules/fusion/record.h"

namespace sylvite::aot {
namespace {

using Halide::Target;

Machine machine_of(const Target &target) {
    const std::string architecture = target.arch == Target::X86 ? "x86-64" : "arm-64";
    const int level = level_of(target);
    constexpr std::array kLevels{"", "baseline", "avx2", "avx512", "cuda", "opencl"};
    return {is_device_level(level) ? kLevels.at(level)
                                   : message("{}-{}", architecture, kLevels.at(level)),
            kernel_target(target).to_string(), level, architecture};
}

class Compiler {
public:
    Compiler(const Compilation &compilation, const std::filesystem::path &directory)
        : compilation_(compilation), directory_(directory) {}

    std::vector<std::string> run() {
        const Pipeline &pipeline = compilation_.pipeline;
        add_function(compilation_.name, pipeline.forward, &fusion::ScheduleRecord::forward);
        if (pipeline.gradient) {
            add_function(compilation_.name + "_grad", *pipeline.gradient,
                         &fusion::ScheduleRecord::gradient);
        }
        add_job(compilation_.name, "its functions", [&] {
            const Target::Arch arch = Target(compilation_.machines.front().target).arch;
            return entry_points(functions_, kernels_, kernel_target(SYLVITE_SIMD_BASELINE, arch));
        });
        run_jobs(jobs_, available_cpus());
        return objects_;
    }

private:
    void add_job(const std::string &name, const std::string &subject,
                 const std::function<Halide::Module()> &module) {
        const std::filesystem::path object = objects_.emplace_back(directory_ / (name + ".o"));
        jobs_.push_back({subject, [=] { write_kernel_object(module(), object); }});
    }

    void add_function(const std::string &name, const language::Graph &graph,
                      fusion::GraphSchedule fusion::ScheduleRecord::*part) {
        StepsByLevel steps;
        const std::vector<int64_t> estimates = estimate_sizes(graph);
        for (const Machine &machine : compilation_.machines) {
            fusion::GraphSchedule schedule = compilation_.record_for(machine).*part;
            const Target target(machine.target);
            for (const fusion::Group &group : fusion::fuse(graph, schedule.stored).groups) {
                const language::Node &root = graph[group.root().node];
                const std::string subject = message(
                    "{} on line {}", root.label, compilation_.pipeline.source.line_of(root.span));
                without_halide_errors(subject, [&] {
                    const GroupKernel kernel = define_group(
                        graph, group, schedule.groups[group.root().node], target, estimates);
                    const int index = static_cast<int>(kernels_.size());
                    const std::string symbol = kernels_.emplace_back(
                        message("sylvite_kernel_{}_of_{}", index, compilation_.name));
                    add_job(symbol, subject,
                            [=] { return kernel.signature.compile(symbol, target, true); });
                    const int cost = kernel.has_own_schedule
                                         ? 4
                                         : 1 + static_cast<int>(kernel.stages.size()) / 4;
                    steps.at(machine.level).push_back({kernel.arguments, index, cost});
                });
            }
        }
        functions_.push_back({name, &graph, write_plan(graph, name, steps)});
    }

    const Compilation &compilation_;
    const std::filesystem::path &directory_;
    std::vector<PlannedFunction> functions_;
    std::vector<std::string> kernels_, objects_;
    std::vector<Job> jobs_;
};

// `arch` is what a device's host is.
std::vector<Machine> machines_named(const std::string &text, Target::Arch arch) {
    if (text == "cuda" || text == "opencl") {
        return {machine_of(kernel_target(text == "cuda" ? kCudaLevel : kOpenClLevel, arch))};
    }
    if (text == "host") {
        return {machine_of(kernel_target(best_simd()))};
    }
    if (text == "cpu" || text == "x86-64" || text == "arm64") {
        arch = text == "cpu"     ? Halide::get_host_target().arch
               : text == "arm64" ? Target::ARM
                                 : Target::X86;
        std::vector<Machine> machines;
        for (int level = SYLVITE_SIMD_BASELINE;
             level <= (arch == Target::X86 ? SYLVITE_SIMD_AVX512 : SYLVITE_SIMD_BASELINE);
             ++level) {
            machines.push_back(machine_of(kernel_target(level, arch)));
        }
        return machines;
    }
    require(!text.empty() && Target::validate_target_string(text),
            "the target is {}, but must be cpu, host, x86-64, arm64, cuda, opencl or a Halide "
            "target such as "
            "x86-64-linux-avx2",
            text);
    const Target target(text);
    require_supported(
        target.os == Target::Linux && target.bits == 64 &&
            (target.arch == Target::X86 || target.arch == Target::ARM),
        "the target is {}, but Sylvite's runtime is for x86-64-linux and arm-64-linux", text);
    if (!target.has_gpu_feature()) {
        return {machine_of(target)};
    }
    require_supported(target.has_feature(Target::CUDA) != target.has_feature(Target::OpenCL),
                      "the target is {}, but its one kind of GPU must be cuda or opencl", text);
    return {machine_of(kernel_target(level_of(target), target.arch))};
}

} // namespace

std::vector<Machine> machines_for(const std::string &text) {
    std::vector<Machine> machines;
    for (const std::string &name : Halide::Internal::split_string(text, ",")) {
        const Target::Arch arch =
            machines.empty() ? Halide::get_host_target().arch : Target(machines[0].target).arch;
        for (const Machine &machine : machines_named(name, arch)) {
            require(std::ranges::count(machines, machine.level, &Machine::level) == 0,
                    "the target is {}, which has {} twice", text, machine.name);
            require(machines.empty() || machines[0].architecture == machine.architecture,
                    "the target is {}, but a library is for one architecture, named first", text);
            machines.push_back(machine);
        }
    }
    std::ranges::sort(machines, {}, &Machine::level);
    return machines;
}

std::string compiler_version() {
    return message("Sylvite {}, Halide {}.{}.{}", sylvite_version(), HALIDE_VERSION_MAJOR,
                   HALIDE_VERSION_MINOR, HALIDE_VERSION_PATCH);
}

Pipeline::Pipeline(language::Source text, bool with_gradient)
    : source(std::move(text)), forward(elaborate(source)) {
    if (with_gradient) {
        gradient = gradient_of(forward, source);
    }
}

fusion::ScheduleRecord Compilation::record_for(const Machine &machine) const {
    const auto found = std::ranges::find(records, machine.name, &fusion::ScheduleRecord::target);
    return found != records.end() ? *found
                                  : fusion::ScheduleRecord{fusion::pipeline_digest(pipeline.source),
                                                           machine.name, compiler_version()};
}

void require_applies(const fusion::ScheduleRecord &record, const Compilation &compilation) {
    const language::Source &source = compilation.pipeline.source;
    require(record.pipeline == fusion::pipeline_digest(source),
            "it was made for another pipeline than {}, or before that was edited", source.name());
    std::vector<std::string> names;
    std::ranges::transform(compilation.machines, std::back_inserter(names), &Machine::name);
    require(std::ranges::count(names, record.target) > 0,
            "it was made for {}, but the target is {}", record.target.substr(0, 60),
            join(names, " and "));
}

std::vector<std::string> compile_objects(const Compilation &compilation,
                                         const std::filesystem::path &directory) {
    return Compiler(compilation, directory).run();
}

} // namespace sylvite::aot
