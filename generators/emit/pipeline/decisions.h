// What a schedule decides for a pipeline, with every default filled in.
#pragma once

#include "generators/emit/pipeline/pipeline.h"
#include "generators/emit/pipeline/shapes.h"
#include "schedules/space.h"

namespace sylvite::aot {

// Gives what the tuner may change in a schedule. It refers to `graph`, and is quicker after its
// first call.
using SpaceOf = std::function<Space(const GraphSchedule &)>;
SpaceOf spaces_of(const language::Graph &graph, const Machine &machine, const Shapes &shapes = {});

// The record that is in force, with every default written out.
fusion::ScheduleRecord full_record(const Compilation &compilation);

} // namespace sylvite::aot
