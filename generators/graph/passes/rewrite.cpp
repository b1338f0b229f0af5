#include "generators/graph/passes/rewrite.h"

#include <set>
#include <utility>

namespace sylvite::language {
namespace {

// What a node reads is never dropped while the node is kept.
constexpr NodeId kDropped = -1;

void renumber_operands(Node &node, const std::vector<NodeId> &numbers) {
    for (NodeId &operand : node.operands) {
        operand = numbers[operand];
    }
    if (node.call != nullptr && !node.call->params.empty()) {
        OperatorCall call = *node.call;
        for (auto &[name, param] : call.params) {
            param = numbers[param];
        }
        node.call = std::make_shared<const OperatorCall>(std::move(call));
    }
}

} // namespace

Graph rewrite(Graph graph, const Replacer &replace) {
    const std::vector<bool> is_output = graph.output_mask();
    Builder builder({.symbols = graph.symbols});
    // For each old node, these have the node that its users read, and the one that has its name.
    std::vector<NodeId> values(graph.nodes.size(), kDropped);
    std::vector<NodeId> heirs = values;
    std::set<NodeId> outputs;
    for (NodeId old = 0; old < std::ssize(graph.nodes); ++old) {
        Node &node = graph.nodes[old];
        const std::vector<std::string> keys = std::exchange(node.keys, {});
        const std::string name = std::exchange(node.name, {});
        renumber_operands(node, values);
        builder.set_origin(node.origin);
        const std::optional<NodeId> value = replace(builder, std::move(node), old);
        if (!value) {
            continue;
        }
        values[old] = heirs[old] = *value;
        if (is_output[old] && (builder[*value].is_leaf() || !outputs.insert(*value).second)) {
            heirs[old] = builder.copied(*value);
        }
        Node &heir = builder[heirs[old]];
        heir.keys.insert(heir.keys.end(), keys.begin(), keys.end());
        if (is_output[old] || heir.name.empty()) {
            heir.name = name;
        }
    }
    Graph result = std::move(builder).finish();
    result.ports = std::move(graph.ports);
    for (Port &port : result.ports) {
        port.node = heirs[port.node];
    }
    return result;
}

} // namespace sylvite::language
