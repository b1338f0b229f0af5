// Forward-mode differentiation of a graph.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// `has_tangent` has an entry for each input. The result takes the inputs, a tangent for each of
// those that has one, and the params. It gives the tangent of each float output. It exists wherever
// the gradient for those inputs does, and is that gradient's transpose, at ties and kinks too. No
// pass may have run on `forward`. Refusals point into `source`.
Graph tangent_of(const Graph &forward, const Source &source, const std::vector<bool> &has_tangent);

} // namespace sylvite::language
