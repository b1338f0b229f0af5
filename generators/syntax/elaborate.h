// Turns a pipeline's statements into calls on the builder.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// Gives the graph as it is written, before any pass. Refusals are SourceErrors. Files that it
// imports must be in `source` already. Every node's origin lies in the pipeline's own file.
Graph elaborate(const Source &source);

} // namespace sylvite::language
