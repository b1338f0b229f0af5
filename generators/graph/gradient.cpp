// Schedule records of version 1 know nodes by their numbers, so the order in which this file adds
// nodes matters. No call here has two arguments that add nodes, since C++ leaves their order open.
#include "generators/graph/gradient.h"

#include "generators/graph/builder.h"

namespace sylvite::language {
namespace {

using Kind = Node::Kind;
using PortKind = PlanValue::Kind;

bool is_comparison(const Node &node) {
    return node.kind == Kind::elementwise && typing_of(node.function) == Typing::comparison;
}

// Whether a small change to operand i can change the result.
bool passes_change(const Node &node, size_t i) {
    const bool is_condition =
        node.kind == Kind::elementwise && node.function == Function::select && i == 0;
    return !is_comparison(node) && !is_condition && !node.reads_side_input(i);
}

Graph without_outputs(Graph graph) {
    std::erase_if(graph.ports, [](const Port &port) { return port.kind == PortKind::output; });
    return graph;
}

class Differentiator {
public:
    Differentiator(const Graph &forward, const Source &source)
        : forward_(forward), source_(source), builder_(without_outputs(forward)),
          varies_(forward.nodes.size()), gradients_(forward.nodes.size()) {
        for (size_t id = 0; id < varies_.size(); ++id) {
            const Node &node = forward.nodes[id];
            varies_[id] = node.kind == Kind::input && !is_integer(node.type.type);
            for (size_t i = 0; i < node.operands.size(); ++i) {
                varies_[id] = varies_[id] || (varies_[node.operands[i]] && passes_change(node, i));
            }
        }
    }

    Graph run() {
        require_adjoints();
        seed();
        for (auto id = static_cast<NodeId>(varies_.size()) - 1; id >= 0; --id) {
            const Node &node = forward_[id];
            builder_.set_origin(
                {node.origin.label + " gradient", node.origin.span, node.origin.line});
            for (size_t i = 0; i < node.operands.size(); ++i) {
                const std::optional<NodeId> dy = gradients_[id];
                if (dy && varies_[node.operands[i]] && passes_change(node, i)) {
                    accumulate(node.operands[i], adjoint(id, i, *dy));
                }
            }
        }
        for (const Port &input : forward_.ports_of(PortKind::input)) {
            if (varies_[input.node]) {
                const std::optional<NodeId> found = gradients_[input.node];
                builder_.output("d_" + input.name, found ? *found : zeros(input.node), true);
            }
        }
        return std::move(builder_).finish();
    }

private:
    void require_adjoints() const {
        std::vector<bool> matters = forward_.output_mask();
        const Node *culprit = nullptr;
        for (auto id = static_cast<NodeId>(varies_.size()) - 1; id >= 0; --id) {
            const Node &node = forward_[id];
            if (!matters[id] || !varies_[id]) {
                continue;
            }
            if (is_integer(node.type.type) ||
                (node.kind == Kind::call && node.call->traits.gradient == Gradient::none)) {
                culprit = &node;
            }
            for (size_t i = 0; i < node.operands.size(); ++i) {
                matters[node.operands[i]] = matters[node.operands[i]] || passes_change(node, i);
            }
        }
        if (culprit != nullptr) {
            source_.fail(culprit->origin.span, "{} has no gradient{}", culprit->origin.label,
                         culprit->kind == Kind::call ? "" : ", as it rounds to whole numbers");
        }
        const auto has_floats = [&](PortKind kind) {
            return std::ranges::any_of(forward_.ports_of(kind), [&](const Port &port) {
                return !is_integer(forward_[port.node].type.type);
            });
        };
        for (const PortKind kind : {PortKind::input, PortKind::output}) {
            if (!has_floats(kind)) {
                source_.fail(forward_[forward_.ports_of(kind)[0].node].origin.span,
                             "a gradient needs an {} of f32 or f64",
                             kind == PortKind::input ? "input" : "output");
            }
        }
    }

    void seed() {
        for (const Port &output : forward_.ports_of(PortKind::output)) {
            const Node &node = forward_[output.node];
            if (!is_integer(node.type.type)) {
                builder_.set_origin({"input", node.origin.span, node.origin.line});
                accumulate(output.node, builder_.input("d_" + output.name, node.type, true));
            }
        }
    }

    NodeId zeros(NodeId like) {
        const TensorType &type = forward_[like].type;
        return builder_.add(builder_.whole_view(builder_.converted(number(0), type.type), type));
    }

    void accumulate(NodeId id, NodeId share) {
        const std::optional<NodeId> so_far = gradients_[id];
        gradients_[id] = so_far ? of(Function::add, {*so_far, share}) : share;
    }

    NodeId of(Function function, std::vector<NodeId> operands) {
        return builder_.apply(function, std::move(operands));
    }
    NodeId number(double value) { return builder_.constant(value); }

    // What select, min, max, a slice or a pooling window discards gets a gradient of zero. That
    // must stay zero on its way back, although the discarded value and its slope may be NaN or
    // infinite.
    NodeId times(NodeId dy, NodeId factor) {
        // A mask such as (x > 0) is finite, and its zeros in turn discard whatever dy is.
        if (is_made_of_integers(factor)) {
            return of(Function::multiply_no_nan, {factor, dy});
        }
        return of(is_ordinary(factor) ? Function::multiply : Function::multiply_no_nan,
                  {dy, factor});
    }
    NodeId over(NodeId dy, NodeId divisor) {
        return of(is_ordinary(divisor) ? Function::divide : Function::divide_no_nan, {dy, divisor});
    }

    [[nodiscard]] bool is_made_of_integers(NodeId id) const {
        const Node &node = builder_[id];
        return node.kind == Kind::elementwise && typing_of(node.function) == Typing::conversion &&
               is_integer(builder_[node.operands[0]].type.type);
    }

    // Whether it is a constant that is neither zero, infinite nor NaN, even as an f32.
    [[nodiscard]] bool is_ordinary(NodeId id) const {
        return builder_[id].kind == Kind::constant &&
               std::ranges::all_of(builder_[id].values, [](double value) {
                   return std::isnormal(static_cast<float>(value));
               });
    }

    // The share of `dy`, the gradient for node `id`, that goes to its operand i.
    NodeId adjoint(NodeId id, size_t i, NodeId dy) {
        const Node &node = forward_[id];
        const TensorType &wanted = forward_[node.operands[i]].type;
        switch (node.kind) {
        case Kind::elementwise:
            return summed_to(wanted,
                             builder_.converted(elementwise_adjoint(id, i, dy), wanted.type));
        case Kind::view:
            return builder_.add(
                {.kind = Kind::scatter, .type = wanted, .operands = {dy}, .slices = node.slices});
        case Kind::concat:
            return concat_adjoint(node, i, dy);
        case Kind::call:
            return call_adjoint(node, i, dy);
        case Kind::scatter: // Only a gradient has these three.
        case Kind::sum:
        case Kind::adjoint:
            source_.fail(node.origin.span, "{} has no gradient", node.origin.label);
        case Kind::input: // These have no operands.
        case Kind::param:
        case Kind::constant:
            break;
        }
        fail_unhandled();
    }

    NodeId concat_adjoint(const Node &node, size_t i, NodeId dy) {
        Node part = builder_.whole_view(dy, forward_[node.operands[i]].type);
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

    NodeId elementwise_adjoint(NodeId y, size_t i, NodeId dy) {
        using enum Function;
        const Node &node = forward_[y];
        const NodeId a = node.operands.front();
        const NodeId b = node.operands.back();
        const auto where = [&](NodeId condition, bool holds, NodeId value) {
            const NodeId zero = number(0);
            return of(select, {condition, holds ? value : zero, holds ? zero : value});
        };
        const auto unless_zero = [&](NodeId tested, NodeId value) {
            return where(of(equal, {tested, number(0)}), false, value);
        };
        switch (node.function) {
        case add:
        case cast: // Between floats, both conversions keep the value.
        case rescale:
            return dy;
        case subtract:
            return i == 0 ? dy : of(negate, {dy});
        case negate:
            return of(negate, {dy});
        case multiply:
            return times(dy, i == 0 ? b : a);
        case divide:
            return over(i == 0 ? dy : of(negate, {times(dy, y)}), b);
        case pow: {
            // The slopes are b * a ** (b - 1) and y * log(a).
            const NodeId scaled = times(dy, i == 0 ? b : y);
            const NodeId factor = i == 0 ? of(pow, {a, one_less(b)}) : of(log, {a});
            return unless_zero(i == 0 ? b : a, times(scaled, factor));
        }
        case abs:
            return unless_zero(a, of(select, {of(less, {a, number(0)}), of(negate, {dy}), dy}));
        case sqrt:
            return over(dy, of(add, {y, y}));
        case exp:
            return times(dy, y);
        case log:
            return over(dy, a);
        case min: // At a tie, the first operand gets it all.
            return where(of(less, {b, a}), i == 1, dy);
        case max:
            return where(of(less, {a, b}), i == 1, dy);
        case select:
            return where(a, i == 1, dy);
        case multiply_no_nan: // Only a gradient has these two.
        case divide_no_nan:
            source_.fail(node.origin.span, "{} has no gradient", node.origin.label);
        case less: // No change passes through a comparison.
        case less_equal:
        case equal:
        case not_equal:
            break;
        }
        fail_unhandled();
    }

    // A literal exponent stays one, so that small whole powers remain products.
    NodeId one_less(NodeId exponent) {
        const Node &node = forward_[exponent];
        return node.kind == Kind::constant && node.type.rank == 0
                   ? number(node.values[0] - 1)
                   : of(Function::subtract, {exponent, number(1)});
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
    std::vector<bool> varies_; // Whether each node changes with some float input.
    std::vector<std::optional<NodeId>> gradients_;
};

} // namespace

Graph gradient_of(const Graph &forward, const Source &source) {
    return Differentiator(forward, source).run();
}

} // namespace sylvite::language
