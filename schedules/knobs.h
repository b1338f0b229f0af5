// A pipeline's schedule as plain data. No choice here changes a result beyond float rounding.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace sylvite {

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

    int unrolled_rows = 0;  // On a CPU, how many rows each step along x computes.
    int prefetch_rows = -1; // Rows further down, beside `prefetch` and with the same default.

    // Of correlation: the register tile's rows and width, and the channels summed in one pass.
    int band_rows = 0, register_width = 0, pass_channels = 0;

    // One of Halide's autoschedulers, or kUnscheduled, to use in place of all of the above.
    std::string scheduler{};
    int parallelism = 0; // What an autoscheduler is told of the machine.
    int beam_size = 0;   // Of Adams2019 or Anderson2021, in place of their own.

    friend bool operator==(const GroupKnobs &, const GroupKnobs &) = default;
};

struct Knob {
    std::string_view name;
    int GroupKnobs::*field;
    int maximum;
    std::vector<int> ladder; // The values that the tuner tries.

    [[nodiscard]] bool is_set(const GroupKnobs &knobs) const {
        return knobs.*field != GroupKnobs().*field;
    }
};

// Every number of GroupKnobs.
const std::vector<Knob> &all_knobs();

// Takes the number in `usual` wherever `knobs` has none.
void fill_in(GroupKnobs &knobs, const GroupKnobs &usual);

// Plain serial loops, for a result to check others against.
constexpr std::string_view kUnscheduled = "none";
constexpr std::array<std::string_view, 5> kSchedulers{"Adams2019", "Anderson2021", "Li2018",
                                                      "Mullapudi2016", kUnscheduled};

template <typename Node>
struct Schedule {
    std::optional<std::set<Node>> stored{}; // These nodes are kept in memory by choice.
    std::map<Node, GroupKnobs> groups{};    // Each group goes by the node at its root.

    friend bool operator==(const Schedule &, const Schedule &) = default;
};

// The compiler and the tuner know nodes by their numbers, and a record knows them by their keys.
using GraphSchedule = Schedule<int>;
using KeyedSchedule = Schedule<std::string>;

// The shapes of one call's inputs, by their names.
using NamedShapes = std::map<std::string, std::vector<int64_t>>;

} // namespace sylvite
