// Turns a pipeline's statements into calls on the builder.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// Gives the graph as it is written, before any pass. Refusals are SourceErrors.
Graph elaborate(const Source &source);

} // namespace sylvite::language
