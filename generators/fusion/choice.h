// Which implementation computes each call of a pipeline.
#pragma once

#include "generators/fusion/groups.h"
#include "generators/implementations/implementation.h"

namespace sylvite::fusion {

using aot::Implementation;
using aot::Variant;

// One way to compute a group.
struct Choice {
    // These are set where the group is a single call, to be computed as that prebuilt variant is.
    // Otherwise each call in the group has its general implementation.
    const Implementation *implementation = nullptr;
    const Variant *variant = nullptr;
    Condition when{1};       // It depends on the sizes. Exactly one of a group's choices holds.
    bool takes_knobs = true; // The group's knobs in a schedule are meant for it.
};

struct ChosenFusion {
    Fusion fusion;
    std::vector<std::vector<Choice>> choices; // For each group, with the most general last.
};

// The implementation that takes any tensors on any target, as Implementations describes.
const Implementation &general_implementation(const Node &node);

// Cuts the graph into groups, and chooses how each is computed. A call leaves its neighbours'
// kernel only for an implementation that saves more than storing its input and its result costs.
ChosenFusion choose(const Graph &graph, const GraphSchedule &schedule, bool on_device);

} // namespace sylvite::fusion
