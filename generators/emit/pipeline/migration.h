// Fits a stored record to a pipeline as it is compiled now.
#pragma once

#include "generators/emit/pipeline/pipeline.h"
#include "generators/fusion/record_keys.h"

namespace sylvite::aot {

// Comments and spacing do not change it. Records of version 1 know a pipeline by it.
std::string text_digest(const language::Source &source);

bool is_made_for(const fusion::ScheduleRecord &record, const Pipeline &pipeline);

// Gives `record` in the current version, with the names that the inputs have now. What has no
// meaning any more is left out, and `notes` says so. It refuses a record that was made for another
// pipeline, or for none of the machines.
fusion::ScheduleRecord migrated(const fusion::ScheduleRecord &record, const Pipeline &pipeline,
                                const std::vector<Machine> &machines, fusion::Notes &notes);

} // namespace sylvite::aot
