// A pipeline's schedule, for people to read.
#pragma once

#include "generators/aot/pipeline/pipeline.h"
#include "schedules/tuning/space.h"

#include <functional>

namespace sylvite::aot {

using Shapes = std::vector<std::vector<int64_t>>;

// A shape for each input. Those not `given` follow from the sizes that they share with those that
// are, and other sizes are a 4K image's.
Shapes complete_shapes(const language::Graph &graph, const fusion::NamedShapes &given);

// The first that `record` was tuned for, or none.
Shapes tuned_shapes(const language::Graph &graph, const fusion::ScheduleRecord &record);

// As complete_shapes, but each size that no other gives is choose(its number).
Shapes shapes_with(const language::Graph &graph, const std::function<int64_t(int)> &choose);

// The groups on the last of the machines, with their tiles and scratch memory. Memory is for inputs
// of `shapes`.
std::string explain(const Compilation &compilation, const Shapes &shapes);

std::string graphviz(const Compilation &compilation);

// What the tuner may change in `schedule`, which is for `graph`.
tuning::Space space_of(const language::Graph &graph, const fusion::GraphSchedule &schedule,
                       const Machine &machine, const Shapes &shapes);

// Each kernel's loops, as Halide prints them.
std::string loop_nests(const language::Graph &graph, const fusion::GraphSchedule &schedule,
                       const Machine &machine, const Shapes &shapes);

// The record that is in force, with every default written out.
fusion::ScheduleRecord full_record(const Compilation &compilation);

} // namespace sylvite::aot
