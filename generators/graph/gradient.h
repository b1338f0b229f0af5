// Reverse-mode differentiation of a graph, from each node's own adjoint.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// The result takes the inputs, the params, and a gradient for each float output. It gives a
// gradient for each float input. No pass may have run on `forward`, because an operator's gradient
// is its own and not that of its subgraph. Refusals point into `source`.
Graph gradient_of(const Graph &forward, const Source &source);

} // namespace sylvite::language
