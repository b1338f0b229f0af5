// Which axis of a tensor is x, y, c and n to a kernel, and how each node reads its operands.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::fusion {

using language::Graph;
using language::Node;
using language::NodeId;

// In the order of an algorithm's indices.
enum Role : int8_t { kX, kY, kC, kN };

// For each role its axis, or -1. Every axis has a role.
using Roles = std::array<int, 4>;

inline int role_of(const Roles &roles, int axis) {
    return static_cast<int>(std::ranges::find(roles, axis) - roles.begin());
}

inline Size extent_of(const TensorType &type, const Roles &roles, int role) {
    return roles.at(role) >= 0 ? type.extents.at(roles.at(role)) : Size(1);
}

// How a tensor in C order lies in memory.
Storage storage_of(const TensorType &type, const Roles &roles);

// The roles in which each node is best computed. An operator's call can have no others.
std::vector<Roles> preferred_roles(const Graph &graph);

struct Read {
    Roles roles;
    Access access = Access::stencil;
    int64_t reach = 0;
    bool is_flat = true; // It works when interleaved pixels are one long row.
};

// One for each operand of a node that is computed in `roles`.
std::vector<Read> reads_of(const Graph &graph, const Node &node, const Roles &roles,
                           const std::vector<Roles> &preferred);

} // namespace sylvite::fusion
