// The cost model estimates a kernel's time on a CPU, in cycles summed over its threads. Its
// constants are fitted to the benchmark's random chains, as docs/performance.md describes.
#pragma once

#include "generators/fusion/choice.h"
#include "schedules/cpu/cost.h"

namespace sylvite::fusion {

struct Estimate {
    double arithmetic = 0;
    double margins = 0; // This is the arithmetic that neighbouring tiles both do.
    double memory = 0;  // Moving the tensors would take this long by itself.

    [[nodiscard]] double total() const;
};

class CostModel {
public:
    // Defines and schedules a group's kernel at the given sizes, and counts its work.
    using WorkOf =
        std::function<cpu::Work(const Group &, const Choice &, const std::vector<int64_t> &sizes)>;

    // `shapes` are as for estimate_sizes.
    CostModel(const Graph &graph, const std::vector<std::vector<int64_t>> &shapes, WorkOf work_of);

    [[nodiscard]] const std::vector<Choice> &specials_of(NodeId call) const {
        return specials_.at(call);
    }
    // Returns what could compute the group in place of the general implementations.
    [[nodiscard]] std::vector<Choice> specials_for(const Group &group) const;

    // Returns those of them that are no dearer, in turn.
    std::vector<Choice> best_for(const Group &group);

    // It is for the one of `choices` that holds at the typical sizes.
    Estimate estimate(const Group &group, const std::vector<Choice> &choices);

private:
    Estimate estimate(const Group &group, const Choice &choice);
    cpu::Work counted(const Group &group, const Choice &choice);
    [[nodiscard]] double memory_of(const Group &group) const;
    [[nodiscard]] TensorType typical(TensorType type) const;

    const Graph &graph_;
    std::vector<std::vector<int64_t>> shapes_;
    WorkOf work_of_;
    std::map<NodeId, std::vector<Choice>> specials_;
    std::vector<int64_t> sizes_;
    std::map<std::pair<std::vector<NodeId>, const Variant *>, cpu::Work> counts_;
};

} // namespace sylvite::fusion
