// The tangents of operators' calls, made of further calls of the same operators.
#pragma once

#include "generators/graph/builder.h"

namespace sylvite::language {

// Returns what `dx`, the tangent of operand i, adds to the tangent of the call `node`. It refuses
// an operator that it has no rule for, such as one that `expanded` spells out.
NodeId operator_tangent(Builder &builder, const Node &node, int i, NodeId dx);

} // namespace sylvite::language
