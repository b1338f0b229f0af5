// Schedule records as JSON.
#pragma once

#include "generators/graph/source.h"
#include "schedules/knobs.h"

namespace sylvite::fusion {

constexpr int kRecordVersion = 1;
constexpr size_t kMaxRecordBytes = size_t{4} << 20;

std::string_view name_of(Placement placement);

// Sixteen hex digits, the same on every machine.
std::string digest(std::string_view bytes);

// Comments and spacing do not change it.
std::string pipeline_digest(const language::Source &source);

// Of one part of a record, on one line.
std::string to_json(const GraphSchedule &schedule);
GraphSchedule schedule_from_json(std::string_view text);

std::string to_json(const ScheduleRecord &record);
// Refuses unknown keys and values out of range, naming them.
ScheduleRecord record_from_json(std::string_view text);

} // namespace sylvite::fusion
