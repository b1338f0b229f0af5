// Reverse-mode differentiation of a graph, from each node's own adjoint.
#include "generators/graph/arithmetic.h"
#include "generators/graph/indexing.h"

namespace sylvite::language {
namespace {

using Kind = Node::Kind;
using PortKind = PlanValue::Kind;

bool is_comparison(const Node &node) {
    return node.kind == Kind::elementwise && node.function >= Function::less &&
           node.function <= Function::not_equal;
}

// Whether a small change to operand i can change the result.
bool passes_change(const Node &node, size_t i) {
    const bool is_condition =
        node.kind == Kind::elementwise && node.function == Function::select && i == 0;
    return !is_comparison(node) && !is_condition && !node.reads_side_input(i);
}

class Differentiator {
public:
    Differentiator(const Graph &forward, const Source &source)
        : forward_(forward), source_(source), graph_(forward), varies_(forward.nodes.size()),
          gradients_(forward.nodes.size()) {
        std::erase_if(graph_.ports, [](const Port &port) { return port.kind == PortKind::output; });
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
            graph_.label = node.label + " gradient";
            graph_.span = node.span;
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
                graph_.add_output("d_" + input.name, found ? *found : zeros(input.node), true);
            }
        }
        return graph_;
    }

private:
    void require_adjoints() const {
        std::vector<bool> matters(varies_.size());
        for (const Port &output : forward_.ports_of(PortKind::output)) {
            matters[output.node] = true;
        }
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
            source_.fail(culprit->span, "{} has no gradient{}", culprit->label,
                         culprit->kind == Kind::call ? "" : ", as it rounds to whole numbers");
        }
        const auto has_floats = [&](PortKind kind) {
            return std::ranges::any_of(forward_.ports_of(kind), [&](const Port &port) {
                return !is_integer(forward_[port.node].type.type);
            });
        };
        for (const PortKind kind : {PortKind::input, PortKind::output}) {
            if (!has_floats(kind)) {
                source_.fail(forward_[forward_.ports_of(kind)[0].node].span,
                             "a gradient needs an {} of f32 or f64",
                             kind == PortKind::input ? "input" : "output");
            }
        }
    }

    void seed() {
        for (const Port &output : forward_.ports_of(PortKind::output)) {
            const TensorType &type = forward_[output.node].type;
            if (!is_integer(type.type)) {
                graph_.label = "input";
                const std::string name = "d_" + output.name;
                const NodeId given = graph_.add({.kind = Kind::input, .type = type, .name = name});
                graph_.ports.push_back({PortKind::input, name, given, true});
                accumulate(output.node, given);
            }
        }
    }

    NodeId zeros(NodeId like) {
        const TensorType &type = forward_[like].type;
        return graph_.add(whole_view(graph_, converted(graph_, number(0), type.type), type));
    }

    void accumulate(NodeId id, NodeId share) {
        const std::optional<NodeId> so_far = gradients_[id];
        gradients_[id] = so_far ? of(Function::add, {*so_far, share}) : share;
    }

    NodeId of(Function function, std::vector<NodeId> operands) {
        return apply(graph_, function, std::move(operands));
    }
    NodeId number(double value) { return constant(graph_, value); }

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
        const Node &node = graph_[id];
        return node.kind == Kind::elementwise && node.function >= Function::cast &&
               is_integer(graph_[node.operands[0]].type.type);
    }

    // Whether it is a constant that is neither zero, infinite nor NaN, even as an f32.
    [[nodiscard]] bool is_ordinary(NodeId id) const {
        return graph_[id].kind == Kind::constant &&
               std::ranges::all_of(graph_[id].values, [](double value) {
                   return std::isnormal(static_cast<float>(value));
               });
    }

    NodeId adjoint(NodeId id, size_t i, NodeId dy) {
        const Node &node = forward_[id];
        const TensorType &wanted = forward_[node.operands[i]].type;
        if (node.kind == Kind::elementwise) {
            return summed_to(wanted,
                             converted(graph_, elementwise_adjoint(id, i, dy), wanted.type));
        }
        if (node.kind == Kind::view) {
            return graph_.add(
                {.kind = Kind::scatter, .type = wanted, .operands = {dy}, .slices = node.slices});
        }
        if (node.kind == Kind::concat) {
            Node part = whole_view(graph_, dy, wanted);
            for (const NodeId earlier : std::span(node.operands).first(i)) {
                Size &start = part.slices[node.axis].start;
                start = start + forward_[earlier].type.extents[node.axis];
            }
            return graph_.add(part);
        }
        std::vector<NodeId> operands = node.operands;
        if (node.call->traits.gradient == Gradient::linear) {
            operands[0] = dy;
        } else {
            operands.push_back(dy);
        }
        return graph_.add({.kind = Kind::adjoint,
                           .type = wanted,
                           .operands = operands,
                           .call = node.call,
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
        const auto is_zero = [&](NodeId value) { return of(equal, {value, number(0)}); };
        switch (node.function) {
        case subtract:
            return i == 0 ? dy : of(negate, {dy});
        case negate:
            return of(negate, {dy});
        case multiply:
            return times(dy, i == 0 ? b : a);
        case divide:
            return over(i == 0 ? dy : of(negate, {times(dy, y)}), b);
        case pow:
            return i == 0 ? where(is_zero(b), false, times(times(dy, b), of(pow, {a, one_less(b)})))
                          : where(is_zero(a), false, times(times(dy, y), of(log, {a})));
        case abs:
            return where(is_zero(a), false,
                         of(select, {of(less, {a, number(0)}), of(negate, {dy}), dy}));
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
        default:
            return dy;
        }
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
        const int extra = graph_[share].type.rank - wanted.rank;
        for (int axis = 0; axis < wanted.rank + extra; ++axis) {
            TensorType type = graph_[share].type;
            if (!type.extents[axis].is(1) && (axis < extra || wanted.extents[axis - extra].is(1))) {
                type.extents[axis] = 1;
                share = graph_.add(
                    {.kind = Kind::sum, .type = type, .operands = {share}, .axis = axis});
            }
        }
        return extra == 0 ? share
                          : indexed(graph_, share,
                                    std::vector(extra, IndexEntry{IndexEntry::Kind::position, 0}));
    }

    const Graph &forward_;
    const Source &source_;
    Graph graph_;
    std::vector<bool> varies_; // With some float input.
    std::vector<std::optional<NodeId>> gradients_;
};

} // namespace

Graph gradient_of(const Graph &forward, const Source &source) {
    return Differentiator(forward, source).run();
}

} // namespace sylvite::language
