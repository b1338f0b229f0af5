#include "generators/graph/arithmetic.h"

#include "generators/graph/builder.h"

namespace sylvite::language {
namespace {

using Kind = Node::Kind;

bool is_bare_name(const Size &size) {
    return !size.is_known() && size.offset() == 0 &&
           size.symbol()->formula.kind == Formula::Kind::extent;
}

bool fits(const Node &weak, ElementType type) {
    if (weak.kind != Kind::constant) {
        return !is_integer(type) || weak.type.type == type;
    }
    return !is_integer(type) ||
           std::ranges::all_of(weak.values, [&](double v) { return encode(v, type).has_value(); });
}

// Literals take no part in the choice, and params only among themselves.
std::vector<ElementType> deciding_types(const Graph &graph, const std::vector<NodeId> &nodes) {
    std::vector<ElementType> types;
    for (const bool weak : {false, true}) {
        for (const NodeId id : nodes) {
            if (graph[id].is_weak == weak && !(weak && graph[id].kind == Kind::constant)) {
                types.push_back(graph[id].type.type);
            }
        }
        if (!types.empty()) {
            break;
        }
    }
    return types;
}

std::optional<Node> literal_result(const Graph &graph, Function function,
                                   const std::vector<NodeId> &operands, TensorType type) {
    const Node &a = graph[operands.front()];
    const Node &b = graph[operands.back()];
    const size_t count = std::max(a.values.size(), b.values.size());
    const auto is_foldable = [&](const Node &node) {
        return node.kind == Kind::constant && node.is_weak &&
               (node.values.size() == 1 || to_text(node.type) == to_text(type));
    };
    type.type = ElementType::f64;
    if (!is_foldable(a) || !is_foldable(b) || !apply_to_literals(function, 1, 1)) {
        return std::nullopt;
    }
    Node result{.kind = Kind::constant, .type = type, .is_weak = true};
    for (size_t i = 0; i < count; ++i) {
        result.values.push_back(apply_to_literals(function, a.values[i % a.values.size()],
                                                  b.values[i % b.values.size()])
                                    .value_or(0));
    }
    return result;
}

} // namespace

ElementType real_of(ElementType type) {
    return size_of(type) <= 2 || type == ElementType::f32 ? ElementType::f32 : ElementType::f64;
}

ElementType real_type(const Graph &graph, const std::vector<NodeId> &nodes) {
    const bool wide = std::ranges::any_of(deciding_types(graph, nodes), [](ElementType type) {
        return real_of(type) == ElementType::f64;
    });
    return wide ? ElementType::f64 : ElementType::f32;
}

TensorType broadcast(const TensorType &a, const TensorType &b) {
    TensorType result = a.rank >= b.rank ? a : b;
    for (int back = 1; back <= std::min(a.rank, b.rank); ++back) {
        const Size &left = a.extents[a.rank - back];
        const Size &right = b.extents[b.rank - back];
        result.extents[result.rank - back] = left.is(1)    ? right
                                             : right.is(1) ? left
                                                           : matched(left, right, a, b);
    }
    return result;
}

int axis_number(int64_t axis, const TensorType &type) {
    require(axis >= -type.rank && axis < type.rank, "there is no axis {} in {}", axis, type);
    return static_cast<int>(axis < 0 ? axis + type.rank : axis);
}

std::optional<double> apply_to_literals(Function function, double a, double b) {
    using enum Function;
    constexpr std::array kFolded{add, subtract, multiply, divide, pow, negate, sqrt, exp, log};
    return std::ranges::count(kFolded, function) > 0
               ? std::optional(evaluate(function, std::array{a, b}))
               : std::nullopt;
}

std::optional<Size> apply_to_sizes(Function function, const Size &a, const Size &b) {
    using Result = std::optional<Size>;
    return function == Function::add            ? Result(a + b)
           : function == Function::subtract     ? Result(a - b)
           : function == Function::multiply     ? Result(a * b)
           : function == Function::floor_divide ? Result(a / b)
           : function == Function::remainder    ? Result(a % b)
           : function == Function::negate       ? Result(a * -1)
           : function == Function::abs          ? Result(max(a, a * -1))
           : function == Function::min          ? Result(min(a, b))
           : function == Function::max          ? Result(max(a, b))
                                                : std::nullopt;
}

Size matched(const Size &a, const Size &b, const TensorType &left, const TensorType &right) {
    require(a.is(b) || !is_bare_name(a) || !is_bare_name(b),
            "{} and {} do not fit together: {} meets {}, and sizes that must match need one name",
            left, right, a, b);
    require(a == b, "{} and {} do not fit together: {} meets {}", left, right, a, b);
    return b.is_known() || is_bare_name(b) ? b : a;
}

ElementType common_type(const Graph &graph, const std::vector<NodeId> &nodes) {
    const std::vector<ElementType> types = deciding_types(graph, nodes);
    const bool kept = !types.empty() && std::ranges::all_of(nodes, [&](NodeId id) {
        return graph[id].is_weak ? fits(graph[id], types[0]) : graph[id].type.type == types[0];
    });
    return kept && std::ranges::count(types, types[0]) == std::ssize(types)
               ? types[0]
               : real_type(graph, nodes);
}

NodeId Builder::constant(std::vector<double> values, const std::vector<int64_t> &shape) {
    TensorType type{.type = ElementType::f64, .rank = static_cast<int>(shape.size())};
    std::ranges::copy(shape, type.extents.begin());
    return add(
        {.kind = Kind::constant, .type = type, .is_weak = true, .values = std::move(values)});
}

NodeId Builder::converted(NodeId node, ElementType type, Function function) {
    Node result = graph_[node];
    if (result.type.type == type && !result.is_weak) {
        return node;
    }
    if (!is_integer(result.type.type) && !is_integer(type)) {
        function = Function::cast;
    }
    if (result.kind != Kind::constant || function != Function::cast || !result.is_weak ||
        !fits(result, type) || is_half(type)) {
        result = {.kind = Kind::elementwise,
                  .type = result.type,
                  .operands = {node},
                  .function = function};
    }
    result.type.type = type;
    result.is_weak = false;
    return add(result);
}

NodeId Builder::settled(NodeId node) {
    return converted(node, common_type(graph_, {node}));
}

NodeId Builder::copied(NodeId node) {
    const NodeId copy = add({.kind = Kind::elementwise,
                             .type = graph_[node].type,
                             .operands = {node},
                             .function = Function::cast});
    graph_.nodes[copy].origin.label = "copy";
    return copy;
}

NodeId Builder::apply(Function function, std::vector<NodeId> operands) {
    TensorType type = graph_[operands[0]].type;
    for (const NodeId id : operands) {
        type = broadcast(type, graph_[id].type);
    }
    if (std::optional<Node> literal = literal_result(graph_, function, operands, type)) {
        return add(std::move(*literal));
    }
    const bool is_weak =
        std::ranges::all_of(operands, [&](NodeId id) { return graph_[id].is_weak; });
    const int first_value = function == Function::select ? 1 : 0;
    const std::vector values(operands.begin() + first_value, operands.end());
    const Typing typing = typing_of(function);
    type.type = typing == Typing::real ? real_type(graph_, values) : common_type(graph_, values);
    // Halves are only stored, so they are compared and chosen as f32 too.
    type.type = is_half(type.type) && function != Function::detach ? ElementType::f32 : type.type;
    for (NodeId &id : std::span(operands).subspan(first_value)) {
        id = converted(id, type.type);
    }
    if (function == Function::select && is_half(graph_[operands[0]].type.type)) {
        operands[0] = converted(operands[0], ElementType::f32);
    }
    if (typing == Typing::comparison) {
        type.type = ElementType::u8;
    }
    return add({.kind = Kind::elementwise,
                .type = type,
                .operands = operands,
                .is_weak = is_weak,
                .function = function});
}

} // namespace sylvite::language
