// Which axis of a tensor is x, y, c and n to a kernel, and how each node reads its operands.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::fusion {

using language::Graph;
using language::Node;
using language::NodeId;

// In the order of an algorithm's indices.
enum Dimension : int8_t { kX, kY, kC, kN };

// For each role its axis, or -1. Every axis has a role.
using AxisMap = std::array<int, 4>;

inline int dimension_of(const AxisMap &axis_map, int axis) {
    return static_cast<int>(std::ranges::find(axis_map, axis) - axis_map.begin());
}

inline Size extent_of(const TensorType &type, const AxisMap &axis_map, int dimension) {
    return axis_map.at(dimension) >= 0 ? type.extents.at(axis_map.at(dimension)) : Size(1);
}

// The roles of an image whose last axis holds its channels, or else its columns.
AxisMap guessed_axis_map(int rank, bool has_channels_last);

// Gives each axis that has no role the one it has in `wished`, or else one that is free.
AxisMap completed(AxisMap axis_map, int rank, const AxisMap &wished);

// How a tensor in C order lies in memory.
Storage storage_of(const TensorType &type, const AxisMap &axis_map);

// The roles in which each node is best computed. An operator's call can have no others.
std::vector<AxisMap> preferred_axis_maps(const Graph &graph);

struct Read {
    AxisMap axis_map;
    Access access = Access::stencil;
    int64_t halo = 0;
    bool is_flat = true;            // It works when interleaved pixels are one long row.
    std::array<int, 2> steps{1, 1}; // A step along x or y of the node is this many of the operand.
    std::array<int, 2> divisors{1, 1}; // Or this many steps of the node are one of the operand.
    bool is_window = false;            // A definition reads it as ReadForm::window.
    bool is_side_input = false;        // It is no image to this node, and is read at any place.
};

// One for each operand of a node that is computed in `axis_map`.
std::vector<Read> reads_of(const Graph &graph, const Node &node, const AxisMap &axis_map,
                           const std::vector<AxisMap> &preferred);

// Returns the read of a slice or a window with small steps as that of a stencil, where a kernel can
// keep to a tile of its operand.
std::optional<Read> strided_read(const Graph &graph, const Node &node, const AxisMap &axis_map,
                                 const std::vector<AxisMap> &preferred, size_t i);

} // namespace sylvite::fusion
