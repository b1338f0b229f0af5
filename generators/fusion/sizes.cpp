#include "generators/fusion/sizes.h"

#include "generators/fusion/axis_map.h"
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
        const auto model = call != graph.nodes.end() ? call - graph.nodes.begin() : input;
        return kTypical.at(dimension_of(axis_map[model], static_cast<int>(axis)));
    };
    return formula_values(graph.symbols->all(), extent, &Symbol::formula);
}

} // namespace sylvite::fusion
