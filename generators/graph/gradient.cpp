// Schedule records of version 1 know nodes by their numbers, so the order in which this file adds
// nodes matters. No call here has two arguments that add nodes, since C++ leaves their order open.
#include "generators/graph/gradient.h"

#include "generators/graph/arithmetic.h"
#include "generators/graph/definition_gradient.h"
#include "generators/graph/slopes.h"
#include "generators/graph/tensor_functions.h"

namespace sylvite::language {
namespace {

using Kind = Node::Kind;
using PortKind = PlanValue::Kind;

// For each operand, whether a small change to it can change the result.
std::vector<bool> find_sensitive_operands(const Node &node) {
    std::vector<bool> is_sensitive(node.operands.size());
    if (node.definition != nullptr) {
        const std::vector<bool> terms = find_sensitive_terms(*node.definition);
        for (TermId id = 0; id < std::ssize(terms); ++id) {
            if (const Term &term = (*node.definition)[id];
                terms[id] && term.kind == Term::Kind::read) {
                is_sensitive[term.tensor] = true;
            }
        }
        return is_sensitive;
    }
    for (size_t i = 0; i < is_sensitive.size(); ++i) {
        is_sensitive[i] = node.kind == Kind::elementwise ? passes_change(node.function, i)
                                                         : !node.reads_side_input(i);
    }
    return is_sensitive;
}

// Says whether a definition rounds to whole numbers what `varies`, on the way to its result.
bool rounds_within(const Node &node, const std::vector<bool> &varies) {
    const Definition &definition = *node.definition;
    const std::vector<bool> is_sensitive = find_sensitive_terms(definition);
    std::vector<bool> does_vary;
    for (const Term &term : definition.terms) {
        bool does = term.kind == Term::Kind::read && varies[node.operands[term.tensor]];
        for (size_t i = 0; i < term.operands.size(); ++i) {
            does = does || (passes_change(term, i) && does_vary[term.operands[i]]);
        }
        if (does && is_integer(term.type) && is_sensitive[does_vary.size()]) {
            return true;
        }
        does_vary.push_back(does);
    }
    return false;
}

Graph without_outputs(Graph graph) {
    std::erase_if(graph.ports, [](const Port &port) { return port.kind == PortKind::output; });
    return graph;
}

class Differentiator : public Slopes {
public:
    Differentiator(const Graph &forward, const Source &source)
        : forward_(forward), source_(source), builder_(without_outputs(forward)),
          gradients_(forward.nodes.size()) {
        std::ranges::transform(forward.nodes, std::back_inserter(is_sensitive_),
                               find_sensitive_operands);
    }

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
    // For each node, whether it changes with one of `inputs`.
    [[nodiscard]] std::vector<bool> find_varying(const std::vector<NodeId> &inputs) const {
        std::vector<bool> varies(forward_.nodes.size());
        for (NodeId id = 0; id < std::ssize(varies); ++id) {
            const Node &node = forward_[id];
            varies[id] = std::ranges::count(inputs, id) > 0;
            for (size_t i = 0; i < node.operands.size(); ++i) {
                varies[id] = varies[id] || (varies[node.operands[i]] && is_sensitive_[id][i]);
            }
        }
        return varies;
    }

    // Returns the first node between `input` and an output that has no gradient, or null.
    [[nodiscard]] const Node *culprit_for(NodeId input) const {
        const std::vector<bool> varies = find_varying({input});
        std::vector<bool> matters = forward_.output_mask();
        const Node *culprit = nullptr;
        for (auto id = static_cast<NodeId>(varies.size()) - 1; id >= 0; --id) {
            const Node &node = forward_[id];
            if (!matters[id] || !varies[id]) {
                continue;
            }
            if (is_integer(node.type.type) ||
                (node.kind == Kind::call && node.call->traits.gradient == Gradient::none) ||
                (node.definition != nullptr && rounds_within(node, varies))) {
                culprit = &node;
            }
            for (size_t i = 0; i < node.operands.size(); ++i) {
                matters[node.operands[i]] = matters[node.operands[i]] || is_sensitive_[id][i];
            }
        }
        return culprit;
    }

    // A gradient that does not exist is refused when a call asks for it, or at once if none does.
    // This returns the cause for each such input.
    std::map<NodeId, std::string> choose_inputs() {
        const auto cause_in = [](const Node &node) {
            return message("{} has no gradient{}", node.origin.label,
                           node.kind == Kind::call ? "" : ", as it rounds to whole numbers");
        };
        std::map<NodeId, std::string> refusals;
        std::vector<NodeId> inputs;
        const Node *first = nullptr;
        for (const Port &input : forward_.ports_of(PortKind::input)) {
            if (is_integer(forward_[input.node].type.type)) {
                continue;
            }
            if (const Node *culprit = culprit_for(input.node)) {
                refusals[input.node] =
                    message("line {}: {}", culprit->origin.line, cause_in(*culprit));
                first = first != nullptr ? std::min(first, culprit) : culprit;
            } else {
                inputs.push_back(input.node);
            }
        }
        if (inputs.empty() && first != nullptr) {
            source_.fail(first->origin.span, "{}{}", cause_in(*first), first->origin.chain());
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
        varies_ = find_varying(inputs);
        return refusals;
    }

    // The gradient for a half is an f32, until it is a result.
    [[nodiscard]] TensorType gradient_type(NodeId id) const {
        TensorType type = forward_[id].type;
        type.type = real_of(type.type);
        return type;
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
            if (varies_[node.operands[i]] && is_sensitive_[id][i]) {
                accumulate(node.operands[i], adjoint(id, i, dy));
            }
        }
    }

    NodeId zeros(NodeId like) {
        const TensorType type = gradient_type(like);
        return builder_.add(builder_.whole_view(builder_.converted(number(0), type.type), type));
    }

    void accumulate(NodeId id, NodeId share) {
        const std::optional<NodeId> so_far = gradients_[id];
        gradients_[id] = so_far ? of(Function::add, {*so_far, share}) : share;
    }

    NodeId of(Function function, std::vector<NodeId> operands) override {
        return builder_.apply(function, std::move(operands));
    }

    NodeId number(double value) override { return builder_.constant(value); }

    [[nodiscard]] std::optional<double> literal(NodeId id) const override {
        const Node &node = builder_[id];
        return node.kind == Kind::constant && node.type.rank == 0 ? std::optional(node.values[0])
                                                                  : std::nullopt;
    }

    [[nodiscard]] bool is_made_of_integers(NodeId id) const override {
        const Node &node = builder_[id];
        return node.kind == Kind::elementwise && typing_of(node.function) == Typing::conversion &&
               is_integer(builder_[node.operands[0]].type.type);
    }

    [[nodiscard]] bool is_ordinary(NodeId id) const override {
        return builder_[id].kind == Kind::constant &&
               std::ranges::all_of(builder_[id].values, [](double value) {
                   return std::isnormal(static_cast<float>(value));
               });
    }

    // The share of `dy`, the gradient for node `id`, that goes to its operand i.
    NodeId adjoint(NodeId id, size_t i, NodeId dy) {
        const Node &node = forward_[id];
        const TensorType wanted = gradient_type(node.operands[i]);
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
        Node part = builder_.whole_view(dy, gradient_type(node.operands[i]));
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
        const std::shared_ptr<const OperatorCall> prebuilt = gradient_call(*node.call, operands);
        return builder_.add({.kind = prebuilt != nullptr ? Kind::call : Kind::adjoint,
                             .type = forward_[node.operands[i]].type,
                             .operands = operands,
                             .call = prebuilt != nullptr ? prebuilt : node.call,
                             .port = static_cast<int>(i)});
    }

    // The element of `tensor` that is `distance` further along `axis` of a result of type `like`,
    // or zero past its end.
    NodeId shifted(NodeId tensor, const TensorType &like, int axis, int distance) {
        const int own_axis = axis - (like.rank - builder_[tensor].type.rank);
        Terms &terms = builder_.terms;
        const std::vector<TermId> indices = terms.variables(builder_[tensor].type.shape());
        std::vector<TermId> at = indices;
        at[own_axis] = terms.plus(at[own_axis], terms.whole(distance));
        return builder_.defined(indices, builder_.element_of(tensor, at, {Border::constant}));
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
    Builder builder_;
    std::vector<std::vector<bool>> is_sensitive_; // It has an entry for each operand of each node.
    std::vector<bool> varies_; // Whether each node changes with an input that has a gradient.
    std::vector<std::optional<NodeId>> gradients_;
};

} // namespace

Graph gradient_of(const Graph &forward, const Source &source) {
    return Differentiator(forward, source).run();
}

} // namespace sylvite::language
