#include "generators/fusion/chunks.h"

namespace sylvite::fusion {
namespace {

using Kind = Node::Kind;

// Follows one named size from the inputs to the outputs. It can be cut if it is always one whole
// axis, and each element depends only on those near it along that axis.
class Tracer {
public:
    Tracer(const Graph &graph, const std::vector<AxisMap> &axis_map, const Symbol &size)
        : graph_(graph), axis_map_(axis_map), size_(&size) {
        for (const Symbol &symbol : graph.symbols->all()) {
            const auto &[kind, a, b] = symbol.formula;
            const bool is_leaf = symbol.formula.is_leaf();
            is_derived_.push_back(is_leaf ? &symbol == &size : is_derived_[a] || is_derived_[b]);
        }
    }

    std::optional<int64_t> overlap() {
        for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
            if (!trace(id)) {
                return std::nullopt;
            }
        }
        int64_t widest = 0;
        for (const language::Port &output : graph_.ports_of(PlanValue::Kind::output)) {
            if (traces_[output.node].axis < 0) {
                return std::nullopt;
            }
            widest = std::max(widest, traces_[output.node].halo);
        }
        return widest;
    }

private:
    struct Trace {
        int axis = -1; // The node's axis that has the size, if any.
        int64_t halo = 0;
    };

    // Whether the size says where a view starts, or is in a call's arguments.
    [[nodiscard]] bool is_placed_by_size(const Node &node) const {
        std::vector<Size> sizes;
        std::ranges::transform(node.slices, std::back_inserter(sizes), &language::Slice::start);
        for (size_t i = 0; node.call != nullptr && i < node.call->op->parameters.size(); ++i) {
            std::ranges::copy(node.call->arguments.at(i).sizes(), std::back_inserter(sizes));
        }
        return std::ranges::any_of(sizes, [&](const Size &size) {
            return !size.is_known() && is_derived_[size.symbol()->index];
        });
    }

    bool trace(NodeId id) {
        const Node &node = graph_[id];
        Trace &own = traces_.emplace_back();
        for (int axis = 0; axis < node.type.rank; ++axis) {
            const Size &extent = node.type.extents[axis];
            if (!extent.is_known() && is_derived_[extent.symbol()->index]) {
                if (own.axis >= 0 || !extent.is(size_)) {
                    return false;
                }
                own.axis = axis;
            }
        }
        if (is_placed_by_size(node)) {
            return false;
        }
        if (node.kind == Kind::accumulation) {
            return own.axis < 0 && node.definition->free_sizes().empty() &&
                   std::ranges::all_of(
                       node.operands, [&](NodeId operand) { return traces_[operand].axis < 0; });
        }
        if (node.kind == Kind::definition) {
            return trace_definition(node, own);
        }
        const std::vector<Read> reads = reads_of(graph_, node, axis_map_[id], axis_map_);
        const int dimension = own.axis >= 0 ? dimension_of(axis_map_[id], own.axis) : -1;
        for (size_t i = 0; i < reads.size(); ++i) {
            const Trace &operand = traces_[node.operands[i]];
            if (own.axis < 0 && operand.axis < 0) {
                continue;
            }
            if (own.axis < 0) {
                return false; // It picks from the axis, or reduces it.
            }
            const int axis = reads[i].axis_map.at(dimension);
            const bool repeats =
                operand.axis < 0 &&
                extent_of(graph_[node.operands[i]].type, reads[i].axis_map, dimension).is(1);
            const std::optional<int64_t> halo = halo_along(node, i, reads[i], dimension);
            if (!halo || !(repeats || (axis >= 0 && axis == operand.axis))) {
                return false;
            }
            own.halo = std::max(own.halo, repeats ? 0 : operand.halo + *halo);
        }
        return true;
    }

    [[nodiscard]] bool trace_definition(const Node &node, Trace &own) const {
        const language::Definition &definition = *node.definition;
        if ((own.axis >= 0 && definition.is_positional[own.axis]) ||
            std::ranges::any_of(definition.free_sizes(), [&](const Size &size) {
                return is_derived_[size.symbol()->index];
            })) {
            return false;
        }
        for (size_t i = 0; i < node.operands.size(); ++i) {
            const Trace &operand = traces_[node.operands[i]];
            const auto &[axes, border] = definition.reaches[i];
            for (int axis = 0; axis < std::ssize(axes); ++axis) {
                const language::Reach &reach = axes[axis];
                if ((axis == operand.axis) != (own.axis >= 0 && reach.axis == own.axis) ||
                    (axis == operand.axis &&
                     (!reach.is_shift() || (border == Border::wrap && reach.overhang > 0)))) {
                    return false;
                }
                own.halo =
                    std::max(own.halo, axis == operand.axis ? operand.halo + reach.halo() : 0);
            }
        }
        return true;
    }

    // How far the node reads its operand `i` along `dimension`, or none if it may read anywhere.
    static std::optional<int64_t> halo_along(const Node &node, size_t i, const Read &read,
                                             int dimension) {
        const int axis = read.axis_map.at(dimension);
        bool stays = false;
        switch (node.kind) {
        case Kind::elementwise:
            stays = true;
            break;
        case Kind::view:
            stays = axis >= 0 && node.slices[axis].step == 1 && node.slices[axis].start.is(0);
            break;
        case Kind::concat:
        case Kind::scan:
            stays = axis != node.axis;
            break;
        case Kind::call: {
            const Footprint &footprint = node.call->traits.footprints[i];
            if (dimension <= kY && footprint.access == Access::stencil) {
                return (dimension == kY ? footprint.rows : footprint.columns).halo();
            }
            // An operator that keeps the size of the batch treats each image alone.
            stays = dimension == kN;
            break;
        }
        case Kind::input:
        case Kind::param:
        case Kind::constant:
        case Kind::scatter:
        case Kind::sum:
        case Kind::adjoint:
        case Kind::definition:
        case Kind::accumulation:
        case Kind::fold:
            break;
        }
        return stays ? std::optional<int64_t>(0) : std::nullopt;
    }

    const Graph &graph_;
    const std::vector<AxisMap> &axis_map_;
    Size size_;
    std::vector<bool> is_derived_; // For each formula, whether it involves the size.
    std::vector<Trace> traces_;
};

} // namespace

std::map<int64_t, int64_t> chunk_overlaps(const Graph &graph) {
    const std::vector<AxisMap> axis_map = preferred_axis_maps(graph);
    std::map<int64_t, int64_t> overlaps;
    // Tracing adds symbols, which would invalidate an iterator. None of those is an extent.
    const size_t count = graph.symbols->all().size();
    for (size_t index = 0; index < count; ++index) {
        const Symbol &symbol = graph.symbols->all()[index];
        if (symbol.formula.kind != Formula::Kind::extent) {
            continue;
        }
        if (const std::optional<int64_t> overlap = Tracer(graph, axis_map, symbol).overlap()) {
            overlaps[symbol.index] = *overlap;
        }
    }
    return overlaps;
}

} // namespace sylvite::fusion
