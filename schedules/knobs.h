// Knobs are a pipeline's schedule as plain data. No choice here changes a result beyond float
// rounding.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace sylvite {

// This says where a stage within a kernel is computed.
enum class Placement : uint8_t {
    inlined, // It is computed wherever it is read.
    rows,    // It is computed a row at a time, into a ring that slides down the tile.
    tile,    // It is computed for a whole tile at once. On a GPU that is in shared memory.
    table,   // It is a root stage, computed once for the call.
};

// These are the knobs of one kernel. A 0 leaves the choice to the default.
struct GroupKnobs {
    int tile_width = 0; // This counts elements along the rows that the vectors run on.
    int tile_height = 0;
    int vectors = 0; // This many vectors are computed side by side.
    // This counts bytes ahead in the caller's tensors. Here 0 is none, and -1 the default.
    int prefetch = -1;
    std::map<std::string, Placement> stages{};

    // These take the place of the numbers above on a GPU.
    int block_width = 0, block_height = 0; // These count threads.
    int thread_rows = 0;                   // Each thread computes this many rows.

    int unrolled_rows = 0;  // On a CPU, each step along x computes this many rows.
    int prefetch_rows = -1; // Prefetches also go this many rows further down. -1 is the default.

    // Correlation has these: the register tile's rows and width, and the channels summed in one
    // pass.
    int band_rows = 0, register_width = 0, pass_channels = 0;

    // This names one of Halide's autoschedulers, or kUnscheduled, to use in place of all of the
    // above.
    std::string scheduler{};
    int parallelism = 0; // An autoscheduler is told that the machine has this many cores.
    int beam_size = 0;   // This replaces the beam size of Adams2019 or Anderson2021.

    // For a kernel that is one call, this names the operator's implementation to use where it
    // suits.
    std::string implementation{};

    friend bool operator==(const GroupKnobs &, const GroupKnobs &) = default;
};

struct Knob {
    std::string_view name;
    int GroupKnobs::*field;
    int maximum;
    std::vector<int> ladder; // The tuner tries these values.

    [[nodiscard]] bool is_set(const GroupKnobs &knobs) const {
        return knobs.*field != GroupKnobs().*field;
    }
};

// Returns a Knob for every number in GroupKnobs.
const std::vector<Knob> &all_knobs();

// Takes the number in `usual` wherever `knobs` has none.
void fill_in(GroupKnobs &knobs, const GroupKnobs &usual);

// This scheduler gives plain serial loops, for a result to check others against.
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
