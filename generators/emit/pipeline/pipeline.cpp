#include "generators/emit/pipeline/pipeline.h"

#include "generators/emit/autoscheduler.h"
#include "generators/emit/jobs.h"
#include "generators/emit/object_file.h"
#include "generators/emit/pipeline/entry_points.h"
#include "generators/emit/pipeline/plan_writer.h"
#include "generators/emit/pipeline/scheduled.h"
#include "generators/emit/targets.h"
#include "generators/fusion/record_keys.h"
#include "generators/graph/gradient.h"
#include "generators/graph/keys.h"
#include "generators/graph/passes/passes.h"
#include "generators/syntax/elaborate.h"
#include "generators/syntax/imports.h"
#include "generators/syntax/layouts.h"
#include "runtime/core/cpu.h"

#include <ranges>

namespace sylvite::aot {
namespace {

using fusion::ScheduleRecord;
using Halide::Target;

// As PlanStep::cost.
int cost_of(const GroupKernel &kernel, const language::Graph &graph, const fusion::Group &group,
            const std::vector<int64_t> &estimates) {
    constexpr int64_t kDearest = 1 << 20;
    const language::Node &root = graph[group.root().node];
    if (kernel.has_own_schedule && root.call != nullptr) {
        return static_cast<int>(
            std::clamp<int64_t>(estimate_of(root.call->traits.work, estimates), 4, kDearest));
    }
    // A definition's loops count for what they add to one pass over its largest tensor.
    double largest = 1;
    double steps = 0;
    for (const fusion::Member &member : group.members) {
        const language::Node &node = graph[member.node];
        const double elements = fusion::elements_of(node.type, estimates);
        largest = std::max(largest, elements);
        if (!member.is_loaded && node.kind == language::Node::Kind::definition) {
            steps += elements * static_cast<double>(estimate_of(node.definition->steps, estimates));
        }
    }
    return (kernel.has_own_schedule ? 8 : 1) + static_cast<int>(kernel.stages.size()) / 4 +
           static_cast<int>(std::min<double>(steps / largest / 2, kDearest));
}

class Compiler {
public:
    Compiler(const Compilation &compilation, const std::filesystem::path &directory)
        : compilation_(compilation), directory_(directory) {}

    std::vector<std::string> run() {
        const Pipeline &pipeline = compilation_.pipeline;
        add_function(compilation_.name, pipeline.forward, fusion::halo_of(pipeline.built_forward),
                     &ScheduleRecord::forward);
        if (pipeline.gradient && pipeline.built_gradient) {
            add_function(compilation_.name + "_grad", *pipeline.gradient,
                         fusion::halo_of(*pipeline.built_gradient), &ScheduleRecord::gradient);
        }
        add_job(directory_ / (compilation_.name + ".o"), "its functions", [&] {
            const KernelTarget baseline{.architecture =
                                            compilation_.machines.front().hardware.architecture};
            return entry_points(functions_, kernels_, halide_target(baseline));
        });
        run_jobs(jobs_, available_cpus());
        return objects_;
    }

private:
    void add_job(const std::filesystem::path &object, const std::string &subject,
                 const std::function<Halide::Module()> &module) {
        objects_.push_back(object);
        if (!std::filesystem::exists(object)) {
            jobs_.push_back({subject, [=] { write_kernel_object(module(), object); }});
        }
    }

    // `key` tells it from whatever else may have its symbol.
    void add_kernel(const GroupKernel &kernel, const Target &target, const std::string &subject,
                    const std::string &key) {
        Alternatives &symbols = kernels_.back();
        const std::string symbol = message("sylvite_kernel_{}{}_of_{}", kernels_.size() - 1,
                                           symbols.empty() ? "" : "_fallback", compilation_.name);
        symbols.push_back(symbol);
        const std::filesystem::path &cache = compilation_.kernel_cache;
        add_job(cache.empty()
                    ? directory_ / (symbol + ".o")
                    : cache / (language::digest(symbol + target.to_string() + key) + ".o"),
                subject, [=] { return kernel.signature.compile(symbol, target, true); });
    }

    // Says what a kernel of the group is made from, besides the graph and its target.
    [[nodiscard]] std::string key_of(const fusion::Group &group, std::string_view form,
                                     const GroupKnobs &knobs) const {
        std::set<int> members;
        for (const fusion::Member &member : group.members) {
            members.insert(member.is_loaded ? ~member.node : member.node);
        }
        return to_text(functions_.size()) + std::string(form) +
               fusion::to_json(GraphSchedule{members, {{0, knobs}}});
    }

    void add_aligned(std::vector<Step> &steps, const language::Graph &graph,
                     const fusion::Group &group, const GroupKnobs &knobs, const Target &target,
                     const std::vector<int64_t> &estimates) {
        const std::string subject = subject_of(graph, group);
        without_halide_errors(subject, [&] {
            for (const GroupKernel &kernel :
                 define_aligned(graph, group, knobs, target, estimates)) {
                kernels_.emplace_back();
                add_kernel(kernel, target, subject, key_of(group, kernel.summary, knobs));
                steps.push_back({kernel.arguments, static_cast<int>(kernels_.size()) - 1, 1,
                                 kernel.when, kernel.results, kernel.halo});
            }
        });
    }

    Step add_group(const language::Graph &graph, const fusion::Group &group,
                   const fusion::Choice &choice, const GroupKnobs &knobs, const Target &target,
                   const std::vector<int64_t> &estimates) {
        const std::string subject = subject_of(graph, group);
        Step step{};
        kernels_.emplace_back();
        const auto add = [&](const GroupKnobs &chosen) {
            const GroupKernel kernel =
                define_group(graph, group, choice, chosen, target, estimates);
            add_kernel(kernel, target, subject,
                       key_of(group,
                              choice.implementation != nullptr ? choice.implementation->name : "",
                              chosen));
            step = {kernel.arguments,
                    static_cast<int>(kernels_.size()) - 1,
                    cost_of(kernel, graph, group, estimates),
                    choice.when,
                    kernel.results,
                    kernel.halo};
            return kernel.knobs;
        };
        without_halide_errors(subject, [&] {
            // An autoscheduler's kernel refuses tensors that are smaller than its tiles.
            if (is_autoscheduled(add(knobs))) {
                add({});
            }
        });
        return step;
    }

    void add_function(const std::string &name, const language::Graph &graph,
                      std::optional<int64_t> halo, KeyedSchedule ScheduleRecord::*part) {
        StepsByTarget steps;
        // The search for a large graph's groups takes seconds, so one SIMD level's serves the
        // others.
        constexpr size_t kMostSearchedAgain = 12;
        std::optional<std::set<int>> searched;
        for (const Machine &machine : std::views::reverse(compilation_.machines)) {
            const ScheduleRecord record = compilation_.record_for(machine);
            GraphSchedule schedule = fusion::numbered(record.*part, graph);
            const Shapes shapes = tuned_shapes(graph, record);
            const bool is_open = !schedule.stored && !machine.hardware.is_device();
            schedule.stored = is_open ? searched : schedule.stored;
            const fusion::ChosenFusion chosen = Scheduler(graph, machine, shapes).chosen(schedule);
            if (is_open && chosen.fusion.groups.size() > kMostSearchedAgain) {
                searched = chosen.fusion.stored;
            }
            const std::vector<int64_t> estimates = estimate_sizes(graph, shapes);
            for (size_t i = 0; i < chosen.choices.size(); ++i) {
                const fusion::Group &group = chosen.fusion.groups[i];
                add_aligned(steps.at(machine.hardware.index()), graph, group,
                            schedule.groups[group.root().node], Target(machine.target), estimates);
                for (const fusion::Choice &choice : chosen.choices[i]) {
                    steps.at(machine.hardware.index())
                        .push_back(add_group(graph, group, choice,
                                             schedule.groups[group.root().node],
                                             Target(machine.target), estimates));
                }
            }
        }
        functions_.push_back({name, &graph, write_plan(graph, name, halo, steps)});
    }

    const Compilation &compilation_;
    const std::filesystem::path &directory_;
    std::vector<PlannedFunction> functions_;
    std::vector<Alternatives> kernels_;
    std::vector<std::string> objects_;
    std::vector<Job> jobs_;
};

} // namespace

Pipeline::Pipeline(language::Source text, bool with_gradient)
    : source(with_imports(std::move(text))), built_forward(elaborate(source)) {
    require_clear_layouts(built_forward, source);
    if (with_gradient) {
        built_gradient = gradient_of(built_forward, source);
    }
    source.blame({}, "the pipeline", [&] {
        forward = run_passes(built_forward);
        if (built_gradient) {
            gradient = run_passes(*built_gradient);
        }
    });
}

ScheduleRecord Pipeline::default_record(const Machine &machine) const {
    ScheduleRecord record{graph_digest(built_forward), machine.name, compiler_version()};
    std::ranges::transform(shaping_ports(forward), std::back_inserter(record.inputs),
                           &language::Port::name);
    return record;
}

ScheduleRecord Compilation::record_for(const Machine &machine) const {
    const auto found = std::ranges::find(records, machine.name, &ScheduleRecord::target);
    return found != records.end() ? *found : pipeline.default_record(machine);
}

std::vector<std::string> compile_objects(const Compilation &compilation,
                                         const std::filesystem::path &directory) {
    return Compiler(compilation, directory).run();
}

} // namespace sylvite::aot
