#include "generators/fusion/sizes.h"

#include "generators/fusion/axis_map.h"
#include "generators/graph/layout_guess.h"
#include "runtime/base/formula_values.h"

namespace sylvite::fusion {

std::vector<int64_t> estimate_sizes(const language::Graph &graph,
                                    const std::vector<std::vector<int64_t>> &extents) {
    const std::vector<language::Port> inputs = graph.ports_of(PlanValue::Kind::input);
    const std::vector<AxisMap> axis_map = preferred_axis_maps(graph);
    const auto extent = [&](int64_t index, int64_t axis) -> int64_t {
        if (index < std::ssize(extents) && !extents[index].empty()) {
            return extents[index].at(axis);
        }
        constexpr std::array kTypical{3840, 2160, 3, 1};
        // An input is taken to be laid out as the first operator of its rank has it.
        const NodeId input = inputs[index].node;
        const auto call = std::ranges::find_if(graph.nodes, [&](const Node &node) {
            return node.call != nullptr && node.type.rank == graph[input].type.rank;
        });
        const TensorType &type = graph[input].type;
        const AxisMap roles =
            call != graph.nodes.end()
                ? axis_map[call - graph.nodes.begin()]
                : guessed_axis_map(type.rank, language::looks_channels_last(type));
        return kTypical.at(dimension_of(roles, static_cast<int>(axis)));
    };
    const auto param = [&](int64_t index) {
        const std::vector<language::Port> params = graph.ports_of(PlanValue::Kind::param);
        const language::Port &port = params.at(index);
        const size_t place = inputs.size() + std::ranges::count(std::span(params).first(index),
                                                                true, &language::Port::is_size);
        if (port.is_size && place < extents.size() && !extents[place].empty()) {
            return extents[place][0];
        }
        constexpr int64_t kTypicalSide = 256;
        return !std::isnan(port.fallback) ? static_cast<int64_t>(port.fallback)
               : port.is_size             ? kTypicalSide
                                          : 0;
    };
    return formula_values(graph.symbols->all(), extent, param, &Symbol::formula);
}

} // namespace sylvite::fusion
