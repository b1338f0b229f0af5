#pragma once

#include "generators/emit/pipeline/pipeline.h"

namespace sylvite::aot {

// The graph, with a cluster for each kernel.
std::string graphviz(const Compilation &compilation);

} // namespace sylvite::aot
