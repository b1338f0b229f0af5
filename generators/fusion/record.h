// Schedule records, and their JSON.
#pragma once

#include "schedules/knobs.h"

namespace sylvite::fusion {

constexpr int kRecordVersion = 2;
constexpr size_t kMaxRecordBytes = size_t{4} << 20;

// In the record of a prebuilt kernel, this is the key of the only group.
constexpr const char *kPrebuiltKey = "kernel";

// Version 1 differs in three ways. Its `pipeline` is a digest of the text, a node's key is its
// number in the graph as built, and a stage's key is "POSITION:NAME".
struct ScheduleRecord {
    std::string pipeline; // The digest of a graph, or the title of a prebuilt kernel.
    std::string target;
    std::string compiler;
    std::vector<NamedShapes> shapes{}; // It was tuned for these. Autoschedulers get the first.
    std::vector<std::string> inputs{}; // The names that `shapes` has for the inputs, in order.
    KeyedSchedule forward{}, gradient{};
    int version = kRecordVersion;
};

std::string_view name_of(Placement placement);

// A key from a record, quoted and cut short for a message.
std::string shown_key(const std::string &key);

// These two hold a schedule on one line, for as long as its graph stays as it is.
std::string to_json(const GraphSchedule &schedule);
GraphSchedule schedule_from_json(std::string_view text);

std::string to_json(const ScheduleRecord &record);
// Reads either version. It refuses unknown keys and values out of range, and names them.
ScheduleRecord record_from_json(std::string_view text);

} // namespace sylvite::fusion
