#include "generators/emit/pipeline/decisions.h"

#include "generators/emit/pipeline/scheduled.h"
#include "schedules/stages/choices.h"

namespace sylvite::aot {

using language::Graph;

Space space_of(const Graph &graph, const GraphSchedule &schedule, const Machine &machine,
               const Shapes &shapes) {
    const auto [fusion, kernels] = scheduled(graph, schedule, machine, shapes);
    Space space{.stored = fusion.stored, .is_on_device = machine.hardware.is_device()};
    for (size_t i = 0; i < kernels.size(); ++i) {
        const language::NodeId root = fusion.groups[i].root().node;
        GroupSpace &group = space.groups.emplace_back(stages::choices_in(
            kernels[i].knobs, kernels[i].stages, kernels[i].tile, space.is_on_device));
        group.root = root;
        group.title = title_of(graph[root]);
        for (const fusion::Member &member : fusion.groups[i].members) {
            if (fusion.fused.contains(member.node) || fusion.stored.contains(member.node)) {
                group.nodes[member.node] = {title_of(graph[member.node]),
                                            graph[member.node].call != nullptr};
            }
        }
    }
    return space;
}

fusion::ScheduleRecord full_record(const Compilation &compilation) {
    const Machine &machine = compilation.machines.back();
    fusion::ScheduleRecord record = compilation.record_for(machine);
    for_graphs(compilation, record,
               [&](const std::string &, const Graph &graph, GraphSchedule &schedule) {
                   const auto [fusion, kernels] = scheduled(graph, schedule, machine);
                   schedule = {fusion.stored};
                   for (size_t i = 0; i < kernels.size(); ++i) {
                       GroupKnobs &knobs = schedule.groups[fusion.groups[i].root().node] =
                           kernels[i].knobs;
                       for (const stages::PlacedStage &stage : kernels[i].stages) {
                           if (stage.is_image() && stage.placement != Placement::inlined) {
                               knobs.stages[stage.key] = stage.placement;
                           }
                       }
                   }
               });
    return record;
}

} // namespace sylvite::aot
