#include "generators/fusion/axis_map.h"

#include "runtime/catalogue/description/image_type.h"

namespace sylvite::fusion {
namespace {

using Kind = Node::Kind;
using language::Slice;

constexpr Roles kNoRoles{-1, -1, -1, -1};

Roles roles_in(Layout layout, int rank) {
    if (rank < 2) {
        return {rank - 1, -1, -1, -1};
    }
    const AxisOrder order = axis_order(rank, layout);
    return {order.w, order.h, order.c, order.n};
}

Roles call_roles(const Node &node, int rank) {
    return roles_in(layout_of(node.call->traits, node.call->arguments, rank), rank);
}

// Gives each axis that has no role the one it has in `wished`, or else one that is free.
Roles completed(Roles roles, int rank, const Roles &wished) {
    for (int axis = 0; axis < rank; ++axis) {
        for (const int role : {role_of(wished, axis), int{kN}, int{kC}, int{kY}, int{kX}}) {
            if (role_of(roles, axis) == 4 && role < 4 && roles.at(role) < 0) {
                roles.at(role) = axis;
            }
        }
    }
    return roles;
}

// For a tensor that has `extra` more axes at the front, or fewer if it is negative.
Roles shifted(Roles roles, int extra) {
    for (int &axis : roles) {
        axis = axis < 0 ? -1 : std::max(axis + extra, -1);
    }
    return roles;
}

// From the roles of the tensor looked at to those of its view, or with `back` the reverse.
Roles through(const std::vector<Slice> &slices, const Roles &given, bool back) {
    Roles roles = kNoRoles;
    for (int axis = 0; axis < std::ssize(slices); ++axis) {
        if (const int along = slices[axis].axis; along >= 0) {
            roles.at(role_of(given, back ? along : axis)) = back ? axis : along;
        }
    }
    return roles;
}

// Channels so few that a kernel holds them all at once, and may read any.
bool are_few(const Size &channels) {
    return (channels <= 4).is_certain();
}

void weaken(Read &read, Access access) {
    read.access = std::max(read.access, access);
}

// Accounts for reading along one role at an offset of up to `distance`.
void add_shift(Read &read, int role, const Size &distance, const Size &channels) {
    if (role == kC) {
        read.is_flat = false;
        weaken(read, are_few(channels) ? Access::stencil : Access::scaled);
    } else if (role == kN || access_of_shift(distance) != Access::stencil) {
        weaken(read, Access::scaled);
    } else {
        read.reach = std::max(read.reach, distance.value());
    }
}

// `whole` is the tensor that the view looks at, and `part` is the view.
void add_slices(Read &read, const Node &node, const TensorType &whole, const TensorType &part,
                const Roles &whole_roles) {
    for (int axis = 0; axis < whole.rank; ++axis) {
        const Slice &slice = node.slices[axis];
        const Size &extent = whole.extents[axis];
        const int role = role_of(whole_roles, axis);
        const bool is_plain = slice.axis >= 0 && slice.step == 1;
        if (extent.is(1) || (is_plain && slice.start.is(0) &&
                             (role != kC || part.extents[slice.axis].is(extent)))) {
            continue;
        }
        if (is_plain || (role == kC && are_few(extent))) {
            add_shift(read, role, slice.start, extent);
        } else if (role == kX || role == kC) {
            read.is_flat = false;
            weaken(read, Access::gather);
        } else {
            weaken(read, Access::scaled);
        }
    }
}

Read read_of(const Graph &graph, const Node &node, const Roles &roles, size_t i,
             const Roles &wished) {
    const TensorType &operand = graph[node.operands[i]].type;
    Read read{roles};
    if (node.kind == Kind::elementwise) {
        read.roles = shifted(roles, operand.rank - node.type.rank);
    } else if (node.kind == Kind::view) {
        read.roles = completed(through(node.slices, roles, true), operand.rank, wished);
        add_slices(read, node, operand, node.type, read.roles);
    } else if (node.kind == Kind::scatter) {
        read.roles = completed(through(node.slices, roles, false), operand.rank, wished);
        add_slices(read, node, node.type, operand, roles);
    } else if (node.kind == Kind::concat) {
        const Size &length = node.type.extents[node.axis];
        add_shift(read, role_of(roles, node.axis), length, length);
    } else if (node.kind == Kind::sum) {
        read.access = Access::distant;
        read.is_flat = roles[kX] != node.axis && roles[kC] != node.axis;
    } else if (node.reads_table(i)) {
        read = {.roles = roles_in(Layout::nhwc, operand.rank), .access = Access::gather};
    } else {
        const Traits &traits = node.call->traits;
        const bool is_adjoint = node.kind == Kind::adjoint;
        read = {.roles = call_roles(node, operand.rank),
                .access = is_adjoint && traits.gradient == Gradient::scattered ? Access::whole
                                                                               : traits.access,
                .reach =
                    traits.reach * (is_adjoint && traits.gradient == Gradient::general ? 2 : 1),
                .is_flat = traits.flat >= (is_adjoint ? FlatUse::always : FlatUse::forward)};
    }
    return read;
}

} // namespace

Storage storage_of(const TensorType &type, const Roles &roles) {
    std::vector<int> inner_first;
    for (int axis = type.rank - 1; axis >= 0; --axis) {
        if (!type.extents[axis].is(1)) {
            inner_first.push_back(role_of(roles, axis));
        }
    }
    inner_first.resize(inner_first.size() + 2, kN);
    const bool has_columns = !extent_of(type, roles, kX).is(1);
    if (inner_first[0] == kC) {
        return inner_first[1] == kX || !has_columns ? Storage::packed : Storage::interleaved;
    }
    return inner_first[0] == kX || !has_columns ? Storage::planar : Storage::any;
}

std::vector<Roles> preferred_roles(const Graph &graph) {
    std::vector<Roles> preferred;
    std::vector<bool> follows_call; // Otherwise its roles are only a guess.
    for (const Node &node : graph.nodes) {
        const Roles plain = roles_in(Layout::nhwc, node.type.rank);
        if (node.call != nullptr || node.operands.empty()) {
            preferred.push_back(node.call != nullptr ? call_roles(node, node.type.rank) : plain);
            follows_call.push_back(node.call != nullptr);
            continue;
        }
        const NodeId leader = std::ranges::max(node.operands, {}, [&](NodeId id) {
            return std::pair(graph[id].type.rank, static_cast<bool>(follows_call[id]));
        });
        const bool is_sliced = node.kind == Kind::view || node.kind == Kind::scatter;
        const Roles roles =
            is_sliced ? through(node.slices, preferred[leader], node.kind == Kind::scatter)
                      : preferred[leader];
        preferred.push_back(completed(roles, node.type.rank, plain));
        follows_call.push_back(follows_call[leader]);
    }
    return preferred;
}

std::vector<Read> reads_of(const Graph &graph, const Node &node, const Roles &roles,
                           const std::vector<Roles> &preferred) {
    std::vector<Read> reads;
    for (size_t i = 0; i < node.operands.size(); ++i) {
        reads.push_back(read_of(graph, node, roles, i, preferred[node.operands[i]]));
    }
    return reads;
}

} // namespace sylvite::fusion
