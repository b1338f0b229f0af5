#include "generators/graph/passes/passes.h"
#include "generators/graph/passes/rewrite.h"

namespace sylvite::language {
namespace {

bool may_hold_halves(const Node &node) {
    return node.call != nullptr && node.call->traits.access(0) >= Access::gather &&
           std::ranges::count(node.call->op->inputs[0].types, ElementType::f16) > 0;
}

bool is_plain_cast(const Node &node) {
    return node.kind == Node::Kind::elementwise && node.function == Function::cast;
}

// All of a call's halves must have one format.
bool suits_format(const Graph &graph, const Node &call, ElementType half) {
    return is_half(half) && std::ranges::all_of(call.operands, [&](NodeId operand) {
               const ElementType type = graph[operand].type.type;
               return type == half || !is_half(type);
           });
}

} // namespace

Graph absorb_half_casts(Graph graph) {
    std::vector<int> readers(graph.nodes.size());
    for (const Port &port : graph.ports) {
        ++readers[port.node];
    }
    for (const Node &node : graph.nodes) {
        for (const NodeId operand : node.operands) {
            ++readers[operand];
        }
    }
    std::vector<bool> reads_alone;
    for (const Node &node : graph.nodes) {
        reads_alone.push_back(is_plain_cast(node) && readers[node.operands[0]] == 1);
    }
    return rewrite(std::move(graph), [&](Builder &builder, Node node, NodeId old) {
        const Graph &made = builder.graph();
        if (may_hold_halves(node)) {
            // Coordinates stay f32, as the prebuilt kernels have them.
            const Operator &op = *node.call->op;
            for (size_t i = 0; i < node.operands.size(); ++i) {
                NodeId &operand = node.operands[i];
                const bool is_coordinates =
                    i < op.inputs.size() && op.inputs[i].name == op.gradient.coordinates;
                if (const Node &wide = made[operand];
                    !is_coordinates && is_plain_cast(wide) && wide.type.type == ElementType::f32 &&
                    suits_format(made, node, made[wide.operands[0]].type.type)) {
                    operand = wide.operands[0];
                }
            }
        } else if (reads_alone[old]) {
            Node call = made[node.operands[0]];
            if (may_hold_halves(call) && call.type.type == ElementType::f32 &&
                suits_format(made, call, node.type.type)) {
                call.type.type = node.type.type;
                // The call that it replaces is left dead, so records must find this one.
                builder[node.operands[0]].keys.clear();
                return builder.add(std::move(call));
            }
        }
        return builder.add(std::move(node));
    });
}

} // namespace sylvite::language
