#include "generators/emit/pipeline/scheduled.h"

#include "generators/fusion/device_grouping.h"

namespace sylvite::aot {

Scheduler::Scheduler(const language::Graph &graph, const Machine &machine, const Shapes &shapes)
    : graph_(graph), machine_(machine), shapes_(shapes) {
    if (machine.hardware.is_device()) {
        return;
    }
    const Halide::Target target(machine.target);
    model_ = std::make_shared<fusion::CostModel>(
        graph, shapes,
        [&graph, target](const fusion::Group &group, const fusion::Choice &choice,
                         const std::vector<int64_t> &sizes) {
            cpu::Work work;
            without_halide_errors(subject_of(graph, group), [&] {
                work = define_group(graph, group, choice, {}, target, sizes).work();
            });
            return work;
        });
}

fusion::ChosenFusion Scheduler::chosen(const GraphSchedule &schedule) const {
    if (model_ != nullptr) {
        return fusion::choose_for_cpu(graph_, schedule, *model_);
    }
    return fusion::choose_for_device(graph_, schedule, [&](const fusion::Group &group) {
        std::optional<double> cost;
        without_halide_errors(subject_of(graph_, group), [&] {
            for (const GroupKernel &kernel :
                 define_aligned(graph_, group, {}, Halide::Target(machine_.target),
                                fusion::estimate_sizes(graph_, shapes_))) {
                cost = kernel.instructions;
            }
        });
        return cost;
    });
}

std::vector<fusion::Choice> Scheduler::specials_of(language::NodeId call) const {
    return model_ != nullptr ? model_->specials_of(call) : std::vector<fusion::Choice>();
}

Scheduled Scheduler::scheduled(const GraphSchedule &schedule) const {
    return scheduled(schedule, chosen(schedule));
}

Scheduled Scheduler::scheduled(GraphSchedule schedule, fusion::ChosenFusion made) const {
    Scheduled result{std::move(made)};
    for (size_t i = 0; i < result.estimates.size(); ++i) {
        result.estimates[i] = model_->estimate(result.fusion.groups[i], result.choices[i]);
    }
    const std::vector<int64_t> estimates = fusion::estimate_sizes(graph_, shapes_);
    without_halide_errors("the pipeline", [&] {
        for (size_t i = 0; i < result.choices.size(); ++i) {
            const fusion::Group &group = result.fusion.groups[i];
            result.kernels.push_back(define_group(graph_, group, result.choices[i].back(),
                                                  schedule.groups[group.root().node],
                                                  Halide::Target(machine_.target), estimates));
        }
    });
    result.schedule = std::move(schedule);
    return result;
}

} // namespace sylvite::aot
