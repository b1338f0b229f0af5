// This decides where a graph is cut into kernels for a GPU.
#pragma once

#include "generators/fusion/grouping.h"

namespace sylvite::fusion {

// Returns the instructions for each element of a group whose threads own vectors, or nothing if
// they cannot.
using VectorCost = std::function<std::optional<double>(const Group &)>;

// Groups are as large as a block's shared memory allows, unless `schedule` says otherwise. But a
// chain of stencils is cut where the parts then fit a thread's registers, and are cheaper so.
//
// The choices are only the general kernels. Those for aligned tensors are added when emitting.
ChosenFusion choose_for_device(const Graph &graph, const GraphSchedule &schedule,
                               const VectorCost &vector_cost);

} // namespace sylvite::fusion
