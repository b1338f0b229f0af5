// This decides where a graph is cut into kernels, and which implementation computes each.
#pragma once

#include "generators/fusion/cost_model.h"

namespace sylvite::fusion {

struct ChosenFusion {
    Fusion fusion;
    std::vector<std::vector<Choice>> choices{}; // For each group, with the most general last.
    std::vector<Estimate> estimates{};          // For each group, on a CPU.

    [[nodiscard]] double total() const;
};

// Whatever `schedule` leaves open is decided by cost. The search starts with a kernel for each
// call, as if the operators were called one by one, and joins two kernels unless they are clearly
// cheaper apart.
ChosenFusion choose_for_cpu(const Graph &graph, const GraphSchedule &schedule, CostModel &model);

} // namespace sylvite::fusion
