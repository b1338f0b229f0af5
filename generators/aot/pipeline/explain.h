// A pipeline's schedule, for people to read.
#pragma once

#include "generators/aot/pipeline/pipeline.h"

namespace sylvite::aot {

using Shapes = std::vector<std::vector<int64_t>>;

// A shape for each input. Those not `given` follow from the sizes that they share with those that
// are, and other sizes are a 4K image's.
Shapes complete_shapes(const language::Graph &graph,
                       const std::map<std::string, std::vector<int64_t>> &given);

// The groups on the last of the machines, with their tiles and scratch memory. Memory is for inputs
// of `shapes`.
std::string explain(const Compilation &compilation, const Shapes &shapes);

std::string graphviz(const Compilation &compilation);

// The record that is in force, with every default written out.
fusion::ScheduleRecord full_record(const Compilation &compilation);

} // namespace sylvite::aot
