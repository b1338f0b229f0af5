// The roles in which a definition by index is computed, and how it then reads each operand.
#pragma once

#include "generators/fusion/axis_map.h"

namespace sylvite::fusion {

enum class ReadForm : uint8_t {
    // Along x and y it reads about its own place, or a small multiple or fraction of that. The
    // operand is given a border once, as a filter's is.
    window,
    rows,   // It reads runs along x, but from anywhere.
    gather, // It reads single elements.
};

// `operand_maps` has the roles in which each operand is best read.
AxisMap definition_axis_map(const Node &node, const std::vector<AxisMap> &operand_maps);

Read definition_read(const Graph &graph, const Node &node, const AxisMap &axis_map, size_t i,
                     const AxisMap &wished);

ReadForm read_form(const Graph &graph, const Node &node, const AxisMap &axis_map, size_t i,
                   const AxisMap &operand_map);

// Says whether a definition or a fold may need stages of its own, for a border or for a long loop.
bool has_stages(const Node &node);

// Says whether the definition uses its index along `dimension` only to read neighbours.
bool is_shift_invariant(const Node &node, const AxisMap &axis_map, int dimension);

} // namespace sylvite::fusion
