#include "generators/graph/graph.h"

#include "generators/graph/arithmetic.h"

namespace sylvite::language {

void Graph::add_output(const std::string &name, NodeId node, bool is_optional) {
    node = settled(*this, node);
    const auto taken = std::ranges::find(ports, node, &Port::node);
    if (nodes[node].operands.empty() || taken != ports.end()) {
        label = "copy";
        node = add({.kind = Node::Kind::elementwise,
                    .type = nodes[node].type,
                    .operands = {node},
                    .function = Function::cast});
    }
    nodes[node].name = name;
    ports.push_back({PlanValue::Kind::output, name, node, is_optional});
}

} // namespace sylvite::language
