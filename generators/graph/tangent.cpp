#include "generators/graph/tangent.h"

#include "generators/graph/builder_slopes.h"
#include "generators/graph/definition_tangent.h"
#include "generators/graph/expansions.h"
#include "generators/graph/operator_tangent.h"
#include "generators/graph/sensitivity.h"
#include "generators/graph/tensor_functions.h"

namespace sylvite::language {
namespace {

// Nodes are passed by value here, since adding one ends every reference to the others.
class TangentBuilder : public NodeSlopes {
public:
    TangentBuilder(const Graph &forward, const Source &source)
        : NodeSlopes(forward), forward_(forward), source_(source), sensitivity_(forward) {}

    Graph run(const std::vector<bool> &has_tangent) {
        const std::vector<Port> inputs = forward_.ports_of(PlanValue::Kind::input);
        require(has_tangent.size() == inputs.size(), "the pipeline has {} inputs, and not {}",
                inputs.size(), has_tangent.size());
        for (size_t i = 0; i < inputs.size(); ++i) {
            if (has_tangent[i]) {
                add_input(inputs[i]);
            }
        }
        const std::vector<bool> matters = sensitivity_.find_influential();
        for (NodeId id = 0; id < std::ssize(matters); ++id) {
            Origin origin = forward_[id].origin;
            origin.label += " tangent";
            builder_.set_origin(origin);
            if (matters[id]) {
                source_.blame(origin.span, origin.label, [&] { pass_on(id); });
            }
        }
        for (const Port &output : forward_.ports_of(PlanValue::Kind::output)) {
            if (const ElementType type = forward_[output.node].type.type; !is_integer(type)) {
                builder_.output("d_" + output.name,
                                builder_.converted(tangent_or_zeros(output.node), type));
            }
        }
        return std::move(builder_).finish();
    }

private:
    void add_input(const Port &input) {
        const Node &node = forward_[input.node];
        require(!is_integer(node.type.type), "{} is {}, so it can have no tangent", input.name,
                node.type.type);
        if (const Node *culprit = sensitivity_.culprit_for(input.node)) {
            source_.fail(culprit->origin.span, "{}{}", why_no_gradient(*culprit),
                         culprit->origin.chain());
        }
        builder_.set_origin({"input", node.origin.span, node.origin.line});
        const NodeId given = builder_.input("d_" + input.name, node.type);
        tangents_[input.node] = builder_.converted(given, real_of(node.type.type));
    }

    NodeId tangent_or_zeros(NodeId id) {
        return tangents_.contains(id) ? tangents_.at(id) : zeros(id);
    }

    // Gives node `id` a tangent, if it is sensitive to an operand that has one.
    void pass_on(NodeId id) {
        const Node node = builder_[id];
        const std::vector<bool> is_sensitive = find_sensitive_operands(node);
        Tangents given;
        for (size_t i = 0; i < node.operands.size(); ++i) {
            if (is_sensitive[i] && tangents_.contains(node.operands[i])) {
                given[static_cast<int>(i)] = tangents_.at(node.operands[i]);
            }
        }
        if (!given.empty()) {
            tangents_[id] = shaped_like(id, tangent(id, node, given));
        }
    }

    // `given` has tangents by the places of the operands.
    NodeId tangent(NodeId id, const Node &node, const Tangents &given) {
        switch (node.kind) {
        case Node::Kind::elementwise:
            return sum_over(given, [&](int i, NodeId dx) {
                return share(node.function, node.operands, id, i, dx);
            });
        case Node::Kind::view:
        case Node::Kind::concat:
            return rearranged(id, node);
        case Node::Kind::call:
            return call_tangent(node, given);
        case Node::Kind::definition:
        case Node::Kind::accumulation:
            return definition_tangent(builder_, id, tangents_);
        case Node::Kind::scan:
            return scan_tangent(id, node, given);
        case Node::Kind::scatter: // Only a gradient has these four.
        case Node::Kind::fold:
        case Node::Kind::sum:
        case Node::Kind::adjoint:
            refuse("a gradient has no tangent");
        case Node::Kind::input: // These have no operands.
        case Node::Kind::param:
        case Node::Kind::constant:
            break;
        }
        fail_unhandled();
    }

    template <typename Share>
    NodeId sum_over(const Tangents &given, const Share &share_of) {
        std::optional<NodeId> sum;
        for (const auto &[i, dx] : given) {
            const NodeId own = share_of(i, dx);
            sum = sum ? of(Function::add, {*sum, own}) : own;
        }
        return sum.value_or(-1);
    }

    // An operand that is broadcast has a smaller tangent than the result.
    NodeId shaped_like(NodeId id, NodeId dy) {
        const TensorType type = derivative_type(id);
        dy = builder_.converted(dy, type.type);
        const bool fits = std::ranges::equal(builder_[dy].type.shape(), type.shape(),
                                             [](const Size &a, const Size &b) { return a.is(b); });
        if (fits) {
            return dy;
        }
        const std::vector<TermId> indices = builder_.terms.variables(type.shape());
        return builder_.defined(indices, builder_.broadcast_element(dy, indices));
    }

    NodeId rearranged(NodeId id, Node node) {
        node.type = derivative_type(id);
        node.name.clear();
        for (NodeId &operand : node.operands) {
            operand = builder_.converted(tangent_or_zeros(operand), node.type.type);
        }
        return builder_.add(std::move(node));
    }

    NodeId call_tangent(const Node &node, const Tangents &given) {
        const auto first_new = static_cast<NodeId>(builder_.graph().nodes.size());
        if (const std::optional<NodeId> result = expanded(builder_, node)) {
            for (NodeId id = first_new; id <= *result; ++id) {
                pass_on(id);
            }
            return tangents_.at(*result);
        }
        return sum_over(given,
                        [&](int i, NodeId dx) { return operator_tangent(builder_, node, i, dx); });
    }

    // The tangent follows the same recurrence. A change of the gain enters it as its product with
    // the previous result.
    NodeId scan_tangent(NodeId id, const Node &node, const Tangents &given) {
        const NodeId driving = sum_over(given, [&](int i, NodeId dx) {
            return i == 0 ? dx
                          : times(dx, shifted(id, node.type, node.axis, node.is_reversed ? 1 : -1));
        });
        const std::optional<NodeId> gain =
            node.operands.size() > 1 ? std::optional(node.operands[1]) : std::nullopt;
        return scanned(builder_, shaped_like(id, driving), gain, node.axis, node.is_reversed);
    }

    const Graph &forward_;
    const Source &source_;
    Sensitivity sensitivity_;
    Tangents tangents_; // These go by the nodes' numbers.
};

} // namespace

Graph tangent_of(const Graph &forward, const Source &source, const std::vector<bool> &has_tangent) {
    return TangentBuilder(forward, source).run(has_tangent);
}

} // namespace sylvite::language
