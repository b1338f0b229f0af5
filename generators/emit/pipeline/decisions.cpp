#include "generators/emit/pipeline/decisions.h"

#include "generators/emit/pipeline/scheduled.h"
#include "schedules/stages/choices.h"

namespace sylvite::aot {

using language::Graph;

namespace {

std::string name_of(const fusion::Choice &choice, const language::Node &call) {
    return std::string((choice.implementation != nullptr ? *choice.implementation
                                                         : fusion::general_implementation(call))
                           .name);
}

// Lists the implementations that a call might have in place of `taken`, in a kernel to itself.
GroupSpace::Call alternatives_for(const Scheduler &scheduler, language::NodeId id,
                                  const fusion::Choice &taken) {
    const language::Node &node = scheduler.graph()[id];
    GroupSpace::Call call{id, title_of(node), node.operands};
    for (const fusion::Choice &choice : fusion::in_turn(scheduler.specials_of(id))) {
        if (choice.implementation != taken.implementation) {
            call.implementations.push_back(name_of(choice, node));
        }
    }
    if (taken.implementation != nullptr &&
        std::ranges::count(call.implementations, name_of({}, node)) == 0) {
        call.implementations.push_back(name_of({}, node));
    }
    return call;
}

Space space_of(const Scheduler &scheduler, const GraphSchedule &schedule) {
    const Graph &graph = scheduler.graph();
    const Scheduled all = scheduler.scheduled(schedule);
    const fusion::Fusion &fusion = all.fusion;
    const std::vector<GroupKernel> &kernels = all.kernels;
    Space space{.stored = fusion.stored, .is_on_device = scheduler.is_for_device()};
    if (!space.is_on_device) {
        space.cost_of = [scheduler](const GraphSchedule &other) {
            return scheduler.chosen(other).total();
        };
    }
    for (size_t i = 0; i < kernels.size(); ++i) {
        const language::NodeId root = fusion.groups[i].root().node;
        GroupSpace &group = space.groups.emplace_back(stages::choices_in(
            kernels[i].knobs, kernels[i].stages, kernels[i].tile, space.is_on_device));
        group.root = root;
        group.title = title_of(graph[root]);
        for (const fusion::Member &member : fusion.groups[i].members) {
            if (!member.is_loaded && graph[member.node].kind == language::Node::Kind::call) {
                group.calls.push_back(alternatives_for(scheduler, member.node, all.choices[i][0]));
            }
            if (fusion.fused.contains(member.node) || fusion.stored.contains(member.node)) {
                group.nodes[member.node] = {title_of(graph[member.node]),
                                            graph[member.node].call != nullptr};
            }
        }
    }
    return space;
}

} // namespace

SpaceOf spaces_of(const Graph &graph, const Machine &machine, const Shapes &shapes) {
    return std::bind_front(space_of, Scheduler(graph, machine, shapes));
}

fusion::ScheduleRecord full_record(const Compilation &compilation) {
    const Machine &machine = compilation.machines.back();
    fusion::ScheduleRecord record = compilation.record_for(machine);
    for_graphs(compilation, record,
               [&](const std::string &, const Graph &graph, GraphSchedule &schedule) {
                   const Scheduled all =
                       Scheduler(graph, machine, tuned_shapes(graph, record)).scheduled(schedule);
                   const std::vector<GroupKernel> &kernels = all.kernels;
                   const GraphSchedule given = std::exchange(schedule, {all.fusion.stored});
                   for (size_t i = 0; i < kernels.size(); ++i) {
                       const language::NodeId root = all.fusion.groups[i].root().node;
                       GroupKnobs &knobs = schedule.groups[root] = kernels[i].knobs;
                       knobs.implementation =
                           given.groups.contains(root) ? given.groups.at(root).implementation : "";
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
