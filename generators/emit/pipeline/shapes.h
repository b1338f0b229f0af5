// The shapes that a pipeline is explained or tuned for.
#pragma once

#include "generators/fusion/record.h"
#include "generators/graph/graph.h"

#include <functional>

namespace sylvite::aot {

using Shapes = std::vector<std::vector<int64_t>>;

// The inputs, and then the params that are sizes. In Shapes, such a param has its one number.
std::vector<language::Port> shaping_ports(const language::Graph &graph);

// A shape for each of those. Those not `given` follow from the sizes that they share with those
// that are, and other sizes are a 4K image's, or a param's default.
Shapes complete_shapes(const language::Graph &graph, const NamedShapes &given);

// The first that `record` was tuned for, or none.
Shapes tuned_shapes(const language::Graph &graph, const fusion::ScheduleRecord &record);

// As complete_shapes, but each size that no other gives is choose(its number).
Shapes shapes_with(const language::Graph &graph, const std::function<int64_t(int)> &choose);

} // namespace sylvite::aot
