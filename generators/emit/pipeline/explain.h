// A pipeline's schedule, for people to read.
#pragma once

#include "generators/emit/pipeline/pipeline.h"
#include "generators/emit/pipeline/shapes.h"

namespace sylvite::aot {

// The groups on the last of the machines, with their tiles and scratch memory. Memory is for the
// `given` shapes, as complete_shapes takes them.
std::string explain(const Compilation &compilation, const NamedShapes &given);

// Lists each graph as it was built, and again after each pass.
std::string explain_passes(const Compilation &compilation);

// Each kernel's loops, as Halide prints them.
std::string loop_nests(const language::Graph &graph, const GraphSchedule &schedule,
                       const Machine &machine, const Shapes &shapes);

} // namespace sylvite::aot
