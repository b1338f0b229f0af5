// What a schedule decides for a pipeline, with every default filled in.
#pragma once

#include "generators/emit/pipeline/pipeline.h"
#include "generators/emit/pipeline/shapes.h"
#include "schedules/space.h"

namespace sylvite::aot {

// What the tuner may change in `schedule`, which is for `graph`.
Space space_of(const language::Graph &graph, const GraphSchedule &schedule, const Machine &machine,
               const Shapes &shapes);

// The record that is in force, with every default written out.
fusion::ScheduleRecord full_record(const Compilation &compilation);

} // namespace sylvite::aot
