// Which nodes of a graph share a kernel. Each stored node is the root of one group.
#pragma once

#include "generators/fusion/axis_map.h"
#include "schedules/vector_axis.h"

#include <set>

namespace sylvite::fusion {

// One use of a node within a group.
struct Member {
    NodeId node;
    AxisMap axis_map;
    bool is_loaded;              // From memory, rather than computed here.
    Access access;               // How it is read.
    std::vector<int> operands{}; // Earlier members.
    bool is_side_input = false;
};

struct Group {
    std::vector<Member> members; // The root is the last.
    VectorAxis vector_axis = VectorAxis::planes;
    int64_t halo = 0; // Of the longest chain of stencils.

    [[nodiscard]] const Member &root() const { return members.back(); }
};

struct Fusion {
    std::vector<Group> groups; // In the order in which they run.
    std::set<NodeId> stored;   // Those stored by choice, and not of need.
    std::set<NodeId> fused;    // Those that could have been.
};

// Stores `chosen`, and whatever else must be. With no choice given, it keeps groups small enough
// for their tiles to stay in cache. Each call that is kept `apart` gets a group to itself.
Fusion fuse(const Graph &graph, const std::optional<std::set<NodeId>> &chosen = {},
            const std::set<NodeId> &apart = {});

// How far each output pixel depends on its neighbours, or none if the graph is not local: if it
// changes the grid, or a result depends on where a pixel is.
std::optional<int64_t> halo_of(const Graph &graph);

} // namespace sylvite::fusion
