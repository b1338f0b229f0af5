// The rules for the types and shapes of elementwise operations.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// The type in which any of `nodes` can stand for another.
ElementType common_type(const Graph &graph, const std::vector<NodeId> &nodes);

// Arithmetic on literals is done in f64 as the graph is built. Other functions give none, and get a
// node like any other.
std::optional<double> apply_to_literals(Function function, double a, double b);

// The one extent that both must have. The pipeline checks it when it is called, if need be.
Size matched(const Size &a, const Size &b, const TensorType &left, const TensorType &right);

} // namespace sylvite::language
