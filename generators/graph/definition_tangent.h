// Forward-mode differentiation within definitions by index and scatters.
#pragma once

#include "generators/graph/builder.h"

namespace sylvite::language {

// The node that holds the tangent of each of some tensors. That of any other is zero.
using Tangents = std::map<int, NodeId>;

// Returns the tangent of node `id`. `tangents` goes by the numbers of the nodes that it reads.
NodeId definition_tangent(Builder &builder, NodeId id, const Tangents &tangents);

} // namespace sylvite::language
