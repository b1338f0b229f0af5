#include "generators/graph/passes/passes.h"
#include "generators/graph/passes/rewrite.h"

namespace sylvite::language {

Graph remove_dead_nodes(Graph graph) {
    // Inputs and params stay even if nothing reads them, since the caller still passes them.
    std::vector<bool> is_needed(graph.nodes.size());
    for (const Port &port : graph.ports) {
        is_needed[port.node] = true;
    }
    for (auto id = static_cast<NodeId>(is_needed.size()) - 1; id >= 0; --id) {
        for (const NodeId operand : graph[id].operands) {
            is_needed[operand] = is_needed[operand] || is_needed[id];
        }
    }
    return rewrite(std::move(graph), [&](Builder &builder, Node node, NodeId old) {
        return is_needed[old] ? std::optional(builder.add(std::move(node))) : std::nullopt;
    });
}

} // namespace sylvite::language
