// Scans and scatters are the nodes that cannot be computed a tile at a time. Each is the root of
// its kernel, and pointwise work before it is computed where it is read.
#pragma once

#include "generators/emit/pipeline/node_values.h"

namespace sylvite::aot {

// Each returns its result, which it has scheduled.
Func scan_of(const NodeUse &use);
Func accumulation_of(const NodeUse &use);

} // namespace sylvite::aot
