// The types and shapes of elementwise operations. These refuse with sylvite::Error.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

NodeId constant(Graph &graph, std::vector<double> values, const std::vector<int64_t> &shape);
inline NodeId constant(Graph &graph, double value) {
    return constant(graph, {value}, {});
}

// Converts the operands to one type, and broadcasts them.
NodeId apply(Graph &graph, Function function, std::vector<NodeId> operands);

// `function` is cast or rescale.
NodeId converted(Graph &graph, NodeId node, ElementType type, Function function = Function::cast);

// A weak value as a tensor in its own right: literals become f32.
NodeId settled(Graph &graph, NodeId node);

// The type in which any of `nodes` can stand for another.
ElementType common_type(const Graph &graph, const std::vector<NodeId> &nodes);

// The value of arithmetic on literals, or none for another function.
std::optional<double> fold(Function function, double a, double b);

// The one extent that both must have. The pipeline checks it when it is called, if need be.
Size matched(const Size &a, const Size &b, const TensorType &left, const TensorType &right);

} // namespace sylvite::language
