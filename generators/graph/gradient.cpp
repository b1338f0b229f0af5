// Schedule records of version 1 know nodes by their numbers, so the order in which this file adds
// nodes matters. No call here has two arguments that add nodes, since C++ leaves their order open.
#include "generators/graph/gradient.h"

#include "generators/graph/arithmetic.h"
#include "generators/graph/builder_slopes.h"
#include "generators/graph/definition_gradient.h"
#include "generators/graph/sensitivity.h"
#include "generators/graph/tensor_functions.h"

namespace sylvite::language {
namespace {

using Kind = Node::Kind;
using PortKind = PlanValue::Kind;

class Differentiator : public NodeSlopes {
public:
    Differentiator(const Graph &forward, const Source &source)
        : NodeSlopes(forward), forward_(forward), source_(source), sensitivity_(forward),
          gradients_(forward.nodes.size()) {}

    Graph run() {
        const std::map<NodeId, std::string> refusals = choose_inputs();
        seed();
        for (auto id = static_cast<NodeId>(varies_.size()) - 1; id >= 0; --id) {
            const Node &node = forward_[id];
            Origin origin = node.origin;
            origin.label += " gradient";
            builder_.set_origin(origin);
            if (const std::optional<NodeId> dy = gradients_[id]; dy && varies_[id]) {
                source_.blame(origin.span, origin.label, [&] { pass_back(id, *dy); });
            }
        }
        for (const Port &input : forward_.ports_of(PortKind::input)) {
            if (const ElementType type = forward_[input.node].type.type; !is_integer(type)) {
                const std::optional<NodeId> found = gradients_[input.node];
                builder_.output("d_" + input.name,
                                builder_.converted(found ? *found : zeros(input.node), type), true);
                if (refusals.contains(input.node)) {
                    builder_.refuse_last_output(refusals.at(input.node));
                }
            }
        }
        return std::move(builder_).finish();
    }

private:
    // A gradient that does not exist is refused when a call asks for it, or at once if none does.
    // This returns the cause for each such input.
    std::map<NodeId, std::string> choose_inputs() {
        std::map<NodeId, std::string> refusals;
        std::vector<NodeId> inputs;
        const Node *first = nullptr;
        for (const Port &input : forward_.ports_of(PortKind::input)) {
            if (is_integer(forward_[input.node].type.type)) {
                continue;
            }
            if (const Node *culprit = sensitivity_.culprit_for(input.node)) {
                refusals[input.node] =
                    message("line {}: {}", culprit->origin.line, why_no_gradient(*culprit));
                first = first != nullptr ? std::min(first, culprit) : culprit;
            } else {
                inputs.push_back(input.node);
            }
        }
        if (inputs.empty() && first != nullptr) {
            source_.fail(first->origin.span, "{}{}", why_no_gradient(*first),
                         first->origin.chain());
        }
        for (const PortKind kind : {PortKind::input, PortKind::output}) {
            const std::vector<Port> ports = forward_.ports_of(kind);
            if (std::ranges::all_of(ports, [&](const Port &port) {
                    return is_integer(forward_[port.node].type.type);
                })) {
                source_.fail(forward_[ports[0].node].origin.span,
                             "a gradient needs an {} of f32 or f64, or of f16 or bf16",
                             kind == PortKind::input ? "input" : "output");
            }
        }
        varies_ = sensitivity_.find_varying(inputs);
        return refusals;
    }

    void seed() {
        for (const Port &output : forward_.ports_of(PortKind::output)) {
            const Node &node = forward_[output.node];
            if (!is_integer(node.type.type)) {
                builder_.set_origin({"input", node.origin.span, node.origin.line});
                const NodeId given = builder_.input("d_" + output.name, node.type, true);
                accumulate(output.node, builder_.converted(given, real_of(node.type.type)));
            }
        }
    }

    void pass_back(NodeId id, NodeId dy) {
        const Node &node = forward_[id];
        if (node.definition != nullptr) {
            for (const auto &[tensor, share] : definition_adjoints(builder_, id, dy, varies_)) {
                accumulate(tensor, share);
            }
            return;
        }
        for (size_t i = 0; i < node.operands.size(); ++i) {
            if (varies_[node.operands[i]] && sensitivity_.passes(id, i)) {
                accumulate(node.operands[i], adjoint(id, i, dy));
            }
        }
    }

    void accumulate(NodeId id, NodeId share) {
        const std::optional<NodeId> so_far = gradients_[id];
        gradients_[id] = so_far ? of(Function::add, {*so_far, share}) : share;
    }

    // The share of `dy`, the gradient for node `id`, that goes to its operand i.
    NodeId adjoint(NodeId id, size_t i, NodeId dy) {
        const Node &node = forward_[id];
        const TensorType wanted = derivative_type(node.operands[i]);
        switch (node.kind) {
        case Kind::elementwise:
            return summed_to(
                wanted,
                builder_.converted(share(node.function, node.operands, id, i, dy), wanted.type));
        case Kind::view:
            return builder_.add(
                {.kind = Kind::scatter, .type = wanted, .operands = {dy}, .slices = node.slices});
        case Kind::concat:
            return concat_adjoint(node, i, dy);
        case Kind::call:
            return call_adjoint(node, i, dy);
        case Kind::scan:
            return summed_to(wanted, scan_adjoint(id, i, dy));
        case Kind::scatter: // Only a gradient has these four.
        case Kind::fold:
        case Kind::sum:
        case Kind::adjoint:
            source_.fail(node.origin.span, "{} has no gradient", node.origin.label);
        case Kind::definition: // These two give all of their shares at once.
        case Kind::accumulation:
        case Kind::input: // These have no operands.
        case Kind::param:
        case Kind::constant:
            break;
        }
        fail_unhandled();
    }

    NodeId concat_adjoint(const Node &node, size_t i, NodeId dy) {
        Node part = builder_.whole_view(dy, derivative_type(node.operands[i]));
        for (const NodeId earlier : std::span(node.operands).first(i)) {
            Size &start = part.slices[node.axis].start;
            start = start + forward_[earlier].type.extents[node.axis];
        }
        return builder_.add(part);
    }

    // An operator whose gradient is one call on its inputs and dy needs no adjoint of its own, and
    // a pipeline then reaches every implementation of that gradient. For others this gives null.
    [[nodiscard]] std::shared_ptr<const OperatorCall>
    gradient_call(const OperatorCall &forward, const std::vector<NodeId> &operands) const {
        const std::vector<GradientCall> &calls = forward.op->gradient.calls;
        if (forward.traits.gradient != Gradient::general || calls.size() != 1 ||
            calls[0].operands.size() != operands.size()) {
            return nullptr;
        }
        OperatorCall call = forward;
        call.op = find_operator(calls[0].op);
        call.arguments = Arguments(call.op->parameters);
        for (const Parameter &parameter : call.op->parameters) {
            call.arguments.set(call.arguments.index_of(parameter.name),
                               forward.arguments[parameter.name]);
        }
        call.traits = call.op->traits(builder_.types_of(operands), call.arguments);
        return std::make_shared<const OperatorCall>(std::move(call));
    }

    NodeId call_adjoint(const Node &node, size_t i, NodeId dy) {
        std::vector<NodeId> operands = node.operands;
        if (node.call->traits.gradient == Gradient::linear) {
            operands[0] = dy;
        } else {
            operands.push_back(dy);
        }
        // No gradient operator has a result for coordinates.
        const Operator &op = *node.call->op;
        const std::shared_ptr<const OperatorCall> prebuilt =
            op.inputs[i].name == op.gradient.coordinates ? nullptr
                                                         : gradient_call(*node.call, operands);
        return builder_.add({.kind = prebuilt != nullptr ? Kind::call : Kind::adjoint,
                             .type = forward_[node.operands[i]].type,
                             .operands = operands,
                             .call = prebuilt != nullptr ? prebuilt : node.call,
                             .port = static_cast<int>(i)});
    }

    // The gradient for x is the same recurrence run the other way, in which each step takes the
    // gain of the element that it comes from. That for the gain is its product with the previous
    // result.
    NodeId scan_adjoint(NodeId id, size_t i, NodeId dy) {
        const Node &node = forward_[id];
        const int ahead = node.is_reversed ? -1 : 1;
        std::optional<NodeId> gain;
        if (node.operands.size() > 1) {
            const TensorType &type = forward_[node.operands[1]].type;
            const int axis = node.axis - (node.type.rank - type.rank);
            gain = axis < 0 || type.extents[axis].is(1)
                       ? node.operands[1]
                       : shifted(node.operands[1], node.type, node.axis, ahead);
        }
        const NodeId back = scanned(builder_, dy, gain, node.axis, !node.is_reversed);
        return i == 0 ? back : times(back, shifted(id, node.type, node.axis, -ahead));
    }

    // Undoes broadcasting. Outer axes go first, so that most of the work is along dense rows.
    NodeId summed_to(const TensorType &wanted, NodeId share) {
        const int extra = builder_[share].type.rank - wanted.rank;
        for (int axis = 0; axis < wanted.rank + extra; ++axis) {
            TensorType type = builder_[share].type;
            if (!type.extents[axis].is(1) && (axis < extra || wanted.extents[axis - extra].is(1))) {
                type.extents[axis] = 1;
                share = builder_.add(
                    {.kind = Kind::sum, .type = type, .operands = {share}, .axis = axis});
            }
        }
        return extra == 0
                   ? share
                   : builder_.indexed(
                         share, std::vector(extra, IndexEntry{IndexEntry::Kind::position, 0}));
    }

    const Graph &forward_;
    const Source &source_;
    Sensitivity sensitivity_;
    std::vector<bool> varies_; // Whether each node changes with an input that has a gradient.
    std::vector<std::optional<NodeId>> gradients_;
};

} // namespace

Graph gradient_of(const Graph &forward, const Source &source) {
    return Differentiator(forward, source).run();
}

} // namespace sylvite::language
