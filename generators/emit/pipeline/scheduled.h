// A pipeline's kernels, scheduled but not compiled.
#pragma once

#include "generators/emit/jobs.h"
#include "generators/emit/pipeline/aligned_kernels.h"
#include "generators/emit/pipeline/pipeline.h"
#include "generators/emit/pipeline/shapes.h"
#include "generators/fusion/grouping.h"
#include "generators/fusion/record_keys.h"

namespace sylvite::aot {

struct Scheduled : fusion::ChosenFusion {
    std::vector<GroupKernel> kernels{}; // For the most general choice of each group.
    GraphSchedule schedule{};           // They were scheduled by this.
};

// It remembers the cost of each group that it has weighed, and refers to `graph`.
class Scheduler {
public:
    Scheduler(const language::Graph &graph, const Machine &machine, const Shapes &shapes = {});

    [[nodiscard]] const language::Graph &graph() const { return graph_; }
    [[nodiscard]] bool is_for_device() const { return machine_.hardware.is_device(); }

    [[nodiscard]] fusion::ChosenFusion chosen(const GraphSchedule &schedule) const;
    [[nodiscard]] Scheduled scheduled(const GraphSchedule &schedule) const;
    // Keeps the choices that were made for other shapes, and estimates them for its own.
    [[nodiscard]] Scheduled scheduled(GraphSchedule schedule, fusion::ChosenFusion made) const;
    // This is as in a CostModel.
    [[nodiscard]] std::vector<fusion::Choice> specials_of(language::NodeId call) const;

private:
    const language::Graph &graph_;
    Machine machine_;
    Shapes shapes_;
    std::shared_ptr<fusion::CostModel> model_; // A GPU has none.
};

// Names a group in a message.
inline std::string subject_of(const language::Graph &graph, const fusion::Group &group) {
    const language::Origin &origin = graph[group.root().node].origin;
    return message("{} on line {}", origin.label, origin.line);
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
    return node.name.empty() ? node.origin.label
           : node.is_leaf()  ? node.name
                             : message("{} = {}", node.name, node.origin.label);
}

} // namespace sylvite::aot
