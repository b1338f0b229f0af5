#include "generators/fusion/definition_reads.h"

#include "generators/graph/layout_guess.h"

namespace sylvite::fusion {
namespace {

using language::OperandReach;
using language::Reach;

constexpr int64_t kLongestWindowStep = 4;
// A tile holds all of an axis as short as this, so a window may read anywhere along it.
constexpr int64_t kDeepestWindow = 128;
constexpr int64_t kWidestBorder = 1024;

// The reach along one role of the operand, or null if it lacks that role or has one element there.
const Reach *reach_along(const OperandReach &reach, const TensorType &operand, const AxisMap &roles,
                         int dimension) {
    const int axis = roles.at(dimension);
    return axis >= 0 && !operand.extents.at(axis).is(1) ? &reach.axes.at(axis) : nullptr;
}

bool follows(const Reach *reach, const AxisMap &axis_map, int dimension) {
    return reach != nullptr && reach->axis >= 0 && reach->axis == axis_map.at(dimension);
}

} // namespace

// Vectors run along the result's innermost axes, so the only question is whether the last one holds
// channels or columns.
AxisMap definition_axis_map(const Node &node, const std::vector<AxisMap> &operand_maps) {
    const int last = node.type.rank - 1;
    bool has_channels = language::looks_channels_last(node.type);
    const bool are_few = last >= 0 && (node.type.extents[last] <= 4).is_certain();
    for (size_t i = operand_maps.size(); last >= 2 && !are_few && i-- > 0;) {
        const int axis = operand_maps[i][kX];
        const int followed = axis >= 0 ? node.definition->reaches[i].axes[axis].axis : -1;
        if (followed >= last - 1 && operand_maps[i][kY] >= 0) {
            has_channels = followed < last;
        }
    }
    for (const OperandReach &reach : node.definition->reaches) {
        for (const Reach &along : reach.axes) {
            has_channels = has_channels && (are_few || along.axis != last || along.halo() == 0);
        }
    }
    return guessed_axis_map(node.type.rank, has_channels);
}

ReadForm read_form(const Graph &graph, const Node &node, const AxisMap &axis_map, size_t i,
                   const AxisMap &operand_map) {
    const TensorType &operand = graph[node.operands[i]].type;
    const OperandReach &reach = node.definition->reaches[i];
    const auto along = [&](int dimension) {
        return reach_along(reach, operand, operand_map, dimension);
    };
    const auto is_windowed = [&](int dimension) {
        const Reach *own = along(dimension);
        if (own == nullptr) {
            return operand.rank == 0 || extent_of(node.type, axis_map, dimension).is(1);
        }
        const bool is_mirrored = reach.border == Border::reflect;
        return follows(own, axis_map, dimension) && own->offsets && own->step >= 1 &&
               own->step * own->divisor <= kLongestWindowStep &&
               (!is_mirrored || own->overhang <= kWidestBorder);
    };
    const auto is_held = [&](int dimension) {
        const Reach *own = along(dimension);
        return own == nullptr || (follows(own, axis_map, dimension) && own->is_plain()) ||
               (!own->reads_data &&
                (extent_of(operand, operand_map, dimension) <= kDeepestWindow).is_certain());
    };
    if (is_windowed(kX) && is_windowed(kY) && is_held(kC) && is_held(kN)) {
        return ReadForm::window;
    }
    // Where data picks the channel, only that channel of a fused operand is ever computed.
    const bool picks = std::ranges::any_of(reach.axes, &Reach::reads_data);
    const Reach *column = along(kX);
    return follows(column, axis_map, kX) && column->is_dense() && (!picks || column->is_plain())
               ? ReadForm::rows
               : ReadForm::gather;
}

Read definition_read(const Graph &graph, const Node &node, const AxisMap &axis_map, size_t i,
                     const AxisMap &wished) {
    const Node &operand = graph[node.operands[i]];
    const OperandReach &reach = node.definition->reaches[i];
    AxisMap roles{-1, -1, -1, -1};
    for (int axis = operand.type.rank - 1; axis >= 0; --axis) {
        if (const int own = reach.axes[axis].axis;
            own >= 0 && roles.at(dimension_of(axis_map, own)) < 0) {
            roles.at(dimension_of(axis_map, own)) = axis;
        }
    }
    const bool is_image = roles[kX] >= 0 || roles[kY] >= 0;
    if (operand.type.rank > 0 && (!is_image || operand.kind == Node::Kind::constant)) {
        return {.axis_map = wished, .access = Access::gather, .is_side_input = true};
    }
    // An axis that follows no index must not take x or y from one of the result's.
    AxisMap spare = wished;
    for (const int dimension : {kX, kY}) {
        const bool is_short = wished.at(dimension) >= 0 &&
                              (operand.type.extents.at(wished.at(dimension)) <= 4).is_certain();
        spare.at(dimension) = is_short ? -1 : wished.at(dimension);
    }
    Read read{completed(roles, operand.type.rank, spare)};
    const ReadForm form = read_form(graph, node, axis_map, i, read.axis_map);
    read.is_window = form == ReadForm::window;
    const auto along = [&](int dimension) {
        return reach_along(reach, operand.type, read.axis_map, dimension);
    };
    read.access = form == ReadForm::window ? Access::stencil
                  : form == ReadForm::rows ? Access::scaled
                                           : Access::gather;
    for (const int dimension : {kX, kY}) {
        if (const Reach *own = along(dimension); own != nullptr && form == ReadForm::window) {
            read.halo = std::max(read.halo, own->halo());
            read.steps.at(dimension) = static_cast<int>(own->step);
            read.divisors.at(dimension) = static_cast<int>(own->divisor);
            const bool wraps = reach.border == Border::wrap && own->overhang > 0;
            // A result that is larger than its operand reads a border, though it has no halo.
            const bool is_moved = !own->is_dense() || (own->overhang > 0 && own->halo() == 0);
            read.access = std::max(read.access, wraps      ? Access::distant
                                                : is_moved ? Access::scaled
                                                           : Access::stencil);
        }
    }
    const Reach *column = along(kX);
    const Reach *channel = along(kC);
    read.is_flat =
        operand.type.rank == 0 ||
        (form != ReadForm::gather && follows(column, axis_map, kX) && column->is_shift() &&
         (form == ReadForm::window || column->overhang <= 0) && follows(channel, axis_map, kC) &&
         channel->is_plain() && channel->overhang <= 0);
    return read;
}

bool has_stages(const Node &node) {
    if (node.definition == nullptr) {
        return node.kind == Node::Kind::fold;
    }
    return !(node.definition->steps <= 4).is_certain() ||
           std::ranges::any_of(node.definition->reaches, [](const language::OperandReach &reach) {
               return std::ranges::any_of(reach.axes, [](const language::Reach &along) {
                   return along.offsets && (along.halo() > 0 || along.overhang > 0);
               });
           });
}

bool is_shift_invariant(const Node &node, const AxisMap &axis_map, int dimension) {
    const int axis = axis_map.at(dimension);
    return node.definition == nullptr || axis < 0 || !node.definition->is_positional.at(axis);
}

} // namespace sylvite::fusion
