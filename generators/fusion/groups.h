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
    bool is_result = false; // The kernel writes it. The root is one, and other outputs may be.
    bool is_flat = true;    // It reads its operands in a way that works in flat rows.
    bool is_local = true;   // It reads them at its own place, give or take a halo.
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

struct Cuts {
    // These nodes are stored, besides those that must be. With none given, groups are kept small
    // enough for their tiles to fit a GPU's shared memory.
    std::optional<std::set<NodeId>> stored{};
    // Each of these outputs is written by the kernel of a later one of its shape, if it can be.
    std::map<NodeId, NodeId> partners{};
    // Slices with small steps, and the interleaving of 2 x 2 phases, fuse with what they read.
    bool fuses_strides = false;
};

Fusion fuse(const Graph &graph, const Cuts &cuts = {});

// Such a member, as a mean for each channel, keeps its own channels even in a kernel of flat rows.
bool is_one_pixel(const Graph &graph, const Member &member);

// Says whether a band of the group's rows can be computed from the same band of what it reads, and
// its halo, without knowing where that lies.
bool is_local(const Graph &graph, const Group &group);

// How far each output pixel depends on its neighbours, or none if the graph is not local: if it
// changes the grid, or a result depends on where a pixel is.
std::optional<int64_t> halo_of(const Graph &graph);

} // namespace sylvite::fusion
