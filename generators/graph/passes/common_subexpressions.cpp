#include "generators/graph/passes/passes.h"
#include "generators/graph/passes/rewrite.h"
#include "generators/graph/spelling.h"

#include <unordered_map>

namespace sylvite::language {

Graph merge_common_subexpressions(Graph graph) {
    // Each input and param has values of its own. An output that is a plain copy stays
    // apart too, because merging two would only put one copy behind another.
    std::vector<bool> stays_apart(graph.nodes.size());
    for (const Port &port : graph.ports) {
        const Node &node = graph[port.node];
        stays_apart[port.node] =
            port.kind != PlanValue::Kind::output ||
            (node.kind == Node::Kind::elementwise && node.function == Function::cast &&
             node.type.type == graph[node.operands[0]].type.type);
    }
    const Spelling spelling{[](const Size &size) {
                                return message("{}+{}", size.is_known() ? -1 : size.symbol()->index,
                                               size.offset());
                            },
                            [](NodeId id) { return message("%{}", id); }};
    std::unordered_map<std::string, NodeId> defined;
    return rewrite(std::move(graph), [&](Builder &builder, Node node, NodeId old) {
        if (stays_apart[old]) {
            return builder.add(std::move(node));
        }
        const auto [entry, is_new] = defined.try_emplace(spelling_of(node, spelling));
        if (is_new) {
            entry->second = builder.add(std::move(node));
        }
        return entry->second;
    });
}

} // namespace sylvite::language
