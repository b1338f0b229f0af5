#include "generators/graph/passes/passes.h"
#include "generators/graph/passes/rewrite.h"

namespace sylvite::language {
namespace {

// The limit on operations counts a composite call as one, and these two bound what it becomes.
constexpr size_t kMostSteps = 16 * kMaxNodes;
constexpr int kDeepestNesting = 8;

// A step's run-time arguments are those of the outer call that have the same names.
OperatorCall call_of(const SubgraphStep &step, const OperatorCall &outer) {
    OperatorCall call{step.op, step.arguments};
    for (const Parameter &parameter : step.op->parameters) {
        if (step.arguments[parameter.name].is_run_time) {
            call.params[parameter.name] = outer.params.at(parameter.name);
        }
    }
    return call;
}

Subgraph subgraph_of(const Builder &builder, const OperatorCall &call,
                     const std::vector<NodeId> &operands) {
    return call.op->subgraph != nullptr
               ? call.op->subgraph(builder.types_of(operands), call.arguments)
               : Subgraph();
}

class Expander {
public:
    // `key` is that of the call. Its results keep it, and its earlier steps get "KEY/0" and so on.
    std::vector<NodeId> expand(Builder &builder, const Subgraph &steps, const OperatorCall &outer,
                               std::vector<NodeId> values, const Origin &origin,
                               const std::string &key, int depth) {
        steps_ += steps.size();
        if (steps_ > kMostSteps || depth > kDeepestNesting) {
            throw LocatedError(
                origin.span, message("composite operators expand past the limit of {} operations, "
                                     "or of {} levels",
                                     kMostSteps, kDeepestNesting));
        }
        std::vector<NodeId> results;
        for (size_t i = 0; i < steps.size(); ++i) {
            std::vector<NodeId> operands;
            for (const int operand : steps[i].operands) {
                operands.push_back(values.at(operand));
            }
            const OperatorCall call = call_of(steps[i], outer);
            const Origin inner{message("{} in {}", call.op->name, origin.label), origin.span,
                               origin.line};
            const std::string inner_key = message("{}/{}", key, i);
            builder.set_origin(inner);
            const Subgraph parts = subgraph_of(builder, call, operands);
            results = parts.empty()
                          ? builder.step(call, operands)
                          : expand(builder, parts, call, operands, inner, inner_key, depth + 1);
            values.push_back(results[0]);
            if (i + 1 < steps.size()) {
                builder[results[0]].keys.push_back(inner_key);
            }
        }
        return results;
    }

private:
    size_t steps_ = 0;
};

} // namespace

// A call with several results is expanded for each, and later passes merge what they share.
Graph expand_subgraphs(Graph graph) {
    std::vector<std::string> keys;
    for (const Node &node : graph.nodes) {
        keys.push_back(node.keys.empty() ? "" : node.keys[0]);
    }
    Expander expander;
    return rewrite(std::move(graph), [&](Builder &builder, Node node, NodeId old) {
        const Subgraph steps = node.kind == Node::Kind::call
                                   ? subgraph_of(builder, *node.call, node.operands)
                                   : Subgraph();
        if (steps.empty()) {
            return builder.add(std::move(node));
        }
        const auto first_new = std::ssize(builder.graph().nodes);
        const NodeId result =
            expander.expand(builder, steps, *node.call, node.operands, node.origin, keys[old], 1)
                .at(node.port);
        // The steps may reach the same sizes by other formulas than those that later nodes have.
        if (result >= first_new) {
            builder[result].type.extents = node.type.extents;
        }
        return result;
    });
}

} // namespace sylvite::language
