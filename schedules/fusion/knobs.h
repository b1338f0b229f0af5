// A pipeline's schedule as plain data. No choice here changes a result beyond float rounding.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace sylvite::fusion {

// Where a stage within a kernel is computed.
enum class Placement : uint8_t {
    inlined, // Wherever it is read.
    rows,    // A row at a time, into a ring of rows that slides down the tile.
    tile,    // For a whole tile at once. On a GPU that is in shared memory.
    table,   // Once for the call.
};

// A 0 leaves the choice to the default.
struct GroupKnobs {
    int tile_width = 0; // In elements along the vectors' rows.
    int tile_height = 0;
    int vectors = 0;   // How many are computed side by side.
    int prefetch = -1; // Bytes ahead in the caller's tensors; here 0 is none, and -1 the default.
    std::map<std::string, Placement> stages{};

    // These take the place of the numbers above on a GPU.
    int block_width = 0, block_height = 0; // In threads.
    int thread_rows = 0;                   // How many each thread computes.

    friend bool operator==(const GroupKnobs &, const GroupKnobs &) = default;
};

struct GraphSchedule {
    std::optional<std::set<int>> stored{}; // Nodes that are kept in memory by choice.
    std::map<int, GroupKnobs> groups{};    // By the node at the root.

    friend bool operator==(const GraphSchedule &, const GraphSchedule &) = default;
};

struct ScheduleRecord {
    std::string pipeline; // A digest of its text.
    std::string target;
    std::string compiler;
    std::vector<std::string> shapes{}; // That it was tuned for.
    GraphSchedule forward{}, gradient{};
};

} // namespace sylvite::fusion
