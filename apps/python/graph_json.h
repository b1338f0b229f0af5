// A pipeline's graph as JSON, from which the Python package exports it to ONNX.
#pragma once

#include "generators/graph/source.h"

namespace sylvite {

// The graph is as it was written, less what no output needs, so no composite operator is expanded.
// Each size in it is an index into its "formulas". A number that is not finite is a string.
std::string graph_json(const language::Source &source);

} // namespace sylvite
