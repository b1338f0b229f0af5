#include "generators/fusion/axis_map.h"

#include "generators/fusion/definition_reads.h"
#include "generators/graph/layout_guess.h"
#include "runtime/catalogue/description/image_type.h"

#include <utility>

namespace sylvite::fusion {
namespace {

using Kind = Node::Kind;
using language::Slice;

constexpr AxisMap kNoAxes{-1, -1, -1, -1};

AxisMap axis_map_in(Layout layout, int rank) {
    if (rank < 2) {
        return {rank - 1, -1, -1, -1};
    }
    const AxisOrder order = axis_order(rank, layout);
    return {order.w, order.h, order.c, order.n};
}

AxisMap call_axis_map(const Node &node, int rank) {
    return axis_map_in(layout_of(node.call->traits, node.call->arguments, rank), rank);
}

// For a tensor that has `extra` more axes at the front, or fewer if it is negative.
AxisMap shifted(AxisMap axis_map, int extra) {
    for (int &axis : axis_map) {
        axis = axis < 0 ? -1 : std::max(axis + extra, -1);
    }
    return axis_map;
}

// From the roles of the tensor looked at to those of its view, or with `back` the reverse.
AxisMap through(const std::vector<Slice> &slices, const AxisMap &given, bool back) {
    AxisMap axis_map = kNoAxes;
    for (int axis = 0; axis < std::ssize(slices); ++axis) {
        if (const int along = slices[axis].axis; along >= 0) {
            axis_map.at(dimension_of(given, back ? along : axis)) = back ? axis : along;
        }
    }
    return axis_map;
}

// Channels so few that a kernel holds them all at once, and may read any.
bool are_few(const Size &channels) {
    return (channels <= 4).is_certain();
}

void weaken(Read &read, Access access) {
    read.access = std::max(read.access, access);
}

// Accounts for reading along one role at an offset of up to `distance`.
void add_shift(Read &read, int dimension, const Size &distance, const Size &channels) {
    if (dimension == kC) {
        read.is_flat = false;
        weaken(read, are_few(channels) ? Access::stencil : Access::scaled);
    } else if (dimension == kN || access_of_shift(distance) != Access::stencil) {
        weaken(read, Access::scaled);
    } else {
        read.halo = std::max(read.halo, distance.value());
    }
}

// `whole` is the tensor that the view looks at, and `part` is the view.
void add_slices(Read &read, const Node &node, const TensorType &whole, const TensorType &part,
                const AxisMap &whole_axis_map) {
    for (int axis = 0; axis < whole.rank; ++axis) {
        const Slice &slice = node.slices[axis];
        const Size &extent = whole.extents[axis];
        const int dimension = dimension_of(whole_axis_map, axis);
        const bool is_plain = slice.axis >= 0 && slice.step == 1;
        if (extent.is(1) || (is_plain && slice.start.is(0) &&
                             (dimension != kC || part.extents[slice.axis].is(extent)))) {
            continue;
        }
        if (is_plain || (dimension == kC && are_few(extent))) {
            add_shift(read, dimension, slice.start, extent);
        } else if (dimension == kX || dimension == kC) {
            read.is_flat = false;
            weaken(read, Access::gather);
        } else {
            weaken(read, Access::scaled);
        }
    }
}

// How a call, or its adjoint, reads operand `i`.
Read read_by_call(const Node &node, size_t i, int rank) {
    const Traits &traits = node.call->traits;
    if (node.reads_side_input(i)) {
        return {.axis_map = axis_map_in(Layout::nhwc, rank),
                .access = traits.access(i),
                .is_side_input = true};
    }
    if (node.kind == Kind::call) {
        return {.axis_map = call_axis_map(node, rank),
                .access = traits.access(i),
                .halo = traits.footprints[i].halo(),
                .is_flat = traits.flat >= FlatUse::forward};
    }
    // An adjoint reads dy through the mirror image of its input's footprint. A general one also
    // reads the footprint of each of those results, which doubles the halo.
    const Footprint &footprint = traits.footprints[node.port];
    return {.axis_map = call_axis_map(node, rank),
            .access = traits.gradient == Gradient::scattered ? Access::whole : footprint.access,
            .halo = footprint.halo() * (traits.gradient == Gradient::general ? 2 : 1),
            .is_flat = traits.flat == FlatUse::always};
}

Read read_of(const Graph &graph, const Node &node, const AxisMap &axis_map, size_t i,
             const AxisMap &wished) {
    const TensorType &operand = graph[node.operands[i]].type;
    Read read{axis_map};
    switch (node.kind) {
    case Kind::elementwise:
        read.axis_map = shifted(axis_map, operand.rank - node.type.rank);
        break;
    case Kind::view:
        read.axis_map = completed(through(node.slices, axis_map, true), operand.rank, wished);
        add_slices(read, node, operand, node.type, read.axis_map);
        break;
    case Kind::scatter:
        read.axis_map = completed(through(node.slices, axis_map, false), operand.rank, wished);
        add_slices(read, node, node.type, operand, axis_map);
        break;
    case Kind::concat: {
        const Size &length = node.type.extents[node.axis];
        add_shift(read, dimension_of(axis_map, node.axis), length, length);
        break;
    }
    case Kind::sum:
        read.access = Access::distant;
        read.is_flat = axis_map[kX] != node.axis && axis_map[kC] != node.axis;
        break;
    case Kind::call:
    case Kind::adjoint:
        read = read_by_call(node, i, operand.rank);
        break;
    case Kind::definition:
        read = definition_read(graph, node, axis_map, i, wished);
        break;
    case Kind::accumulation:
        // Its loops are no tiles, so it never has stages of its operands.
        read = definition_read(graph, node, axis_map, i, wished);
        read.access = std::max(read.access, Access::scaled);
        read.is_flat = false;
        break;
    case Kind::scan:
        read.axis_map = shifted(axis_map, operand.rank - node.type.rank);
        read.access = operand.rank > 0 ? Access::scaled : Access::stencil;
        read.is_flat = axis_map[kC] != node.axis;
        break;
    case Kind::fold:
        for (const Slice &margin : node.slices) {
            if (!margin.start.is(0)) {
                const int dimension = dimension_of(axis_map, margin.axis);
                add_shift(read, dimension, dimension <= kY ? 3 * margin.start : margin.start,
                          operand.extents[margin.axis]);
                weaken(read, node.border == Border::wrap ? Access::distant : Access::stencil);
            }
        }
        break;
    case Kind::input: // These have no operands.
    case Kind::param:
    case Kind::constant:
        language::fail_unhandled();
    }
    return read;
}

} // namespace

AxisMap completed(AxisMap axis_map, int rank, const AxisMap &wished) {
    for (int axis = 0; axis < rank; ++axis) {
        for (const int dimension :
             {dimension_of(wished, axis), int{kN}, int{kC}, int{kY}, int{kX}}) {
            if (dimension_of(axis_map, axis) == 4 && dimension < 4 && axis_map.at(dimension) < 0) {
                axis_map.at(dimension) = axis;
            }
        }
    }
    return axis_map;
}

AxisMap guessed_axis_map(int rank, bool has_channels_last) {
    const auto back = [&](int count) { return std::max(rank - count, -1); };
    return has_channels_last ? AxisMap{back(2), back(3), back(1), back(4)}
                             : AxisMap{back(1), back(2), back(3), back(4)};
}

Storage storage_of(const TensorType &type, const AxisMap &axis_map) {
    std::vector<int> inner_first;
    for (int axis = type.rank - 1; axis >= 0; --axis) {
        if (!type.extents[axis].is(1)) {
            inner_first.push_back(dimension_of(axis_map, axis));
        }
    }
    inner_first.resize(inner_first.size() + 2, kN);
    const bool has_columns = !extent_of(type, axis_map, kX).is(1);
    if (inner_first[0] == kC) {
        return inner_first[1] == kX || !has_columns ? Storage::packed : Storage::interleaved;
    }
    return inner_first[0] == kX || !has_columns ? Storage::planar : Storage::any;
}

std::vector<AxisMap> preferred_axis_maps(const Graph &graph) {
    std::vector<AxisMap> preferred;
    // Roles come from a call's layout, or less surely from a definition, or are only a guess.
    enum class Evidence : uint8_t { none, definition, call };
    std::vector<Evidence> evidence;
    for (const Node &node : graph.nodes) {
        const AxisMap plain = axis_map_in(Layout::nhwc, node.type.rank);
        const auto follow_leader = [&](bool is_sliced) {
            const NodeId leader = std::ranges::max(node.operands, {}, [&](NodeId id) {
                const std::span<const Size> shape = graph[id].type.shape();
                const auto long_axes =
                    std::ranges::count_if(shape, [](const Size &size) { return !size.is(1); });
                return std::tuple(shape.size(), evidence[id] == Evidence::call, long_axes,
                                  evidence[id]);
            });
            const AxisMap axis_map =
                is_sliced ? through(node.slices, preferred[leader], node.kind == Kind::scatter)
                          : preferred[leader];
            preferred.push_back(completed(axis_map, node.type.rank, plain));
            evidence.push_back(evidence[leader]);
        };
        // A definition or a scan has no argument for the layout, so it goes by the sizes.
        const auto guessed = [&](NodeId id) {
            const TensorType &type = graph[id].type;
            return evidence[id] != Evidence::none
                       ? preferred[id]
                       : guessed_axis_map(type.rank, language::looks_channels_last(type));
        };
        switch (node.kind) {
        case Kind::definition:
        case Kind::accumulation: {
            std::vector<AxisMap> operand_maps;
            std::ranges::transform(node.operands, std::back_inserter(operand_maps), guessed);
            preferred.push_back(definition_axis_map(node, operand_maps));
            evidence.push_back(Evidence::definition);
            break;
        }
        case Kind::scan:
            preferred.push_back(
                completed(shifted(guessed(node.operands[0]),
                                  node.type.rank - graph[node.operands[0]].type.rank),
                          node.type.rank, plain));
            evidence.push_back(Evidence::definition);
            break;
        case Kind::input:
        case Kind::param:
        case Kind::constant:
            preferred.push_back(plain);
            evidence.push_back(Evidence::none);
            break;
        case Kind::call:
        case Kind::adjoint:
            preferred.push_back(call_axis_map(node, node.type.rank));
            evidence.push_back(Evidence::call);
            break;
        case Kind::elementwise:
        case Kind::concat:
        case Kind::sum:
        case Kind::fold:
            follow_leader(false);
            break;
        case Kind::view:
        case Kind::scatter:
            follow_leader(true);
            break;
        }
    }
    return preferred;
}

std::vector<Read> reads_of(const Graph &graph, const Node &node, const AxisMap &axis_map,
                           const std::vector<AxisMap> &preferred) {
    std::vector<Read> reads;
    for (size_t i = 0; i < node.operands.size(); ++i) {
        reads.push_back(read_of(graph, node, axis_map, i, preferred[node.operands[i]]));
    }
    return reads;
}

std::optional<Read> strided_read(const Graph &graph, const Node &node, const AxisMap &axis_map,
                                 const std::vector<AxisMap> &preferred, size_t i) {
    constexpr int kLongestStep = 4;
    if (node.kind == Kind::definition) {
        Read read = read_of(graph, node, axis_map, i, preferred[node.operands[i]]);
        const bool is_strided =
            read.access == Access::scaled && read.is_window &&
            (read.steps != std::array{1, 1} || read.divisors != std::array{1, 1});
        read.access = Access::stencil;
        return is_strided ? std::optional(read) : std::nullopt;
    }
    if (node.kind != Kind::view) {
        return std::nullopt;
    }
    const AxisMap roles = reads_of(graph, node, axis_map, preferred)[0].axis_map;
    Node dense = node;
    std::array steps{1, 1};
    for (const int dimension : {kX, kY}) {
        if (Slice *slice = roles.at(dimension) >= 0 ? &dense.slices[roles.at(dimension)] : nullptr;
            slice != nullptr && slice->step > 1 && slice->step <= kLongestStep) {
            steps.at(dimension) = static_cast<int>(std::exchange(slice->step, 1));
        }
    }
    Read read = reads_of(graph, dense, axis_map, preferred)[0];
    read.steps = steps;
    read.is_flat = read.is_flat && steps[kX] == 1;
    return read.access == Access::stencil ? std::optional(read) : std::nullopt;
}

} // namespace sylvite::fusion
