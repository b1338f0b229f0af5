// Matches the keys in a record with the nodes and stages that there are now.
#pragma once

#include "generators/fusion/record.h"
#include "generators/graph/graph.h"

namespace sylvite::fusion {

// Each tells the user of a part of a record that has no meaning now, and was left out.
using Notes = std::vector<std::string>;

// A line for each note, which names the file that the record came from.
std::string notes_text(const std::string &file, const Notes &notes);

// Every key in a graph that has been through the passes, with its node.
std::map<std::string, language::NodeId> nodes_by_key(const language::Graph &graph);

KeyedSchedule keyed(const GraphSchedule &schedule, const language::Graph &graph);
// Every key in `schedule` must be one that the graph has.
GraphSchedule numbered(const KeyedSchedule &schedule, const language::Graph &graph);

// Gives the stages in `knobs`, which come from a record of `version`, the keys that they have now.
// `keys` are those of the kernel's stages, in order. Each note begins with `where`.
void match_stages(GroupKnobs &knobs, int version, const std::vector<std::string> &keys,
                  const std::string &where, Notes &notes);

// The knobs in the record of a prebuilt kernel, whose stages have `keys`.
GroupKnobs prebuilt_knobs(const ScheduleRecord &record, const std::vector<std::string> &keys,
                          Notes &notes);

} // namespace sylvite::fusion
