// Which implementations could compute a call of a pipeline.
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

// The implementation that takes any tensors on any target, as Implementations describes.
const Implementation &general_implementation(const Node &node);

// Returns the implementations of a call that cannot fuse and that may suit it on a CPU, in the
// order of the list. The condition of each says when it suits, whether or not another does.
std::vector<Choice> special_choices(const Graph &graph, NodeId id,
                                    const std::vector<AxisMap> &preferred);

// Returns a device's variants with loops of their own that suit the call, if its tensors turn out
// to hold their vectors.
std::vector<Choice> aligned_choices(const Graph &graph, NodeId id,
                                    const std::vector<AxisMap> &preferred);

// Makes each choice yield to those before it. The result ends at the first that is certain, or else
// with the general implementation.
std::vector<Choice> in_turn(const std::vector<Choice> &choices);

// Says whether the group is one call on tensors in memory, which is what those implementations
// need.
bool is_one_call(const Graph &graph, const Group &group);

} // namespace sylvite::fusion
