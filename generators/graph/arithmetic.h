// The rules for the types and shapes of elementwise operations.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// The narrower float that holds every value of `type`, or f64 where neither does.
ElementType real_of(ElementType type);

// The float in which arithmetic on `nodes` is done.
ElementType real_type(const Graph &graph, const std::vector<NodeId> &nodes);

// The shape to which NumPy broadcasts two others.
TensorType broadcast(const TensorType &a, const TensorType &b);

// Counts a negative axis from the end, and refuses one that `type` lacks.
int axis_number(int64_t axis, const TensorType &type);

// Gives none for a function that sizes do not have. A divisor must be positive.
std::optional<Size> apply_to_sizes(Function function, const Size &a, const Size &b);

// The type in which any of `nodes` can stand for another.
ElementType common_type(const Graph &graph, const std::vector<NodeId> &nodes);

// Arithmetic on literals is done in f64 as the graph is built. Other functions give none, and get a
// node like any other.
std::optional<double> apply_to_literals(Function function, double a, double b);

// The one extent that both must have. The pipeline checks it when it is called, if need be.
Size matched(const Size &a, const Size &b, const TensorType &left, const TensorType &right);

} // namespace sylvite::language
