// A pipeline's kernels, scheduled but not compiled.
#pragma once

#include "generators/emit/jobs.h"
#include "generators/emit/pipeline/group_kernel.h"
#include "generators/emit/pipeline/pipeline.h"
#include "generators/emit/pipeline/shapes.h"
#include "generators/fusion/record_keys.h"

namespace sylvite::aot {

struct Scheduled {
    fusion::Fusion fusion;
    std::vector<GroupKernel> kernels; // For the most general choice of each group.
};

inline Scheduled scheduled(const language::Graph &graph, GraphSchedule schedule,
                           const Machine &machine, const Shapes &shapes = {}) {
    const fusion::ChosenFusion chosen =
        fusion::choose(graph, schedule, machine.hardware.is_device());
    Scheduled result{chosen.fusion};
    const std::vector<int64_t> estimates = estimate_sizes(graph, shapes);
    without_halide_errors("the pipeline", [&] {
        for (size_t i = 0; i < chosen.choices.size(); ++i) {
            const fusion::Group &group = chosen.fusion.groups[i];
            GroupKernel &kernel = result.kernels.emplace_back(define_group(
                graph, group, chosen.choices[i].back(), schedule.groups[group.root().node],
                Halide::Target(machine.target), estimates));
            kernel.choices = chosen.choices[i];
        }
    });
    return result;
}

// Calls visit(title, graph, its schedule in `record`). What `visit` changes goes into the record.
template <typename Visit>
void for_graphs(const Compilation &compilation, fusion::ScheduleRecord &record,
                const Visit &visit) {
    const auto visit_part = [&](const std::string &title, const language::Graph &graph,
                                KeyedSchedule &part) {
        GraphSchedule schedule = fusion::numbered(part, graph);
        visit(title, graph, schedule);
        part = fusion::keyed(schedule, graph);
    };
    visit_part(compilation.name, compilation.pipeline.forward, record.forward);
    if (compilation.pipeline.gradient) {
        visit_part(compilation.name + "_grad", *compilation.pipeline.gradient, record.gradient);
    }
}

inline std::string title_of(const language::Node &node) {
    return node.name.empty()       ? node.origin.label
           : node.operands.empty() ? node.name
                                   : message("{} = {}", node.name, node.origin.label);
}

} // namespace sylvite::aot
