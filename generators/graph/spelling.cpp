#include "generators/graph/spelling.h"

namespace sylvite::language {
namespace {

using Kind = Node::Kind;
using Parts = std::vector<std::string>;

std::string type_text(const TensorType &type, const Spelling &spelling) {
    Parts extents;
    std::ranges::transform(type.shape(), std::back_inserter(extents), spelling.size);
    return message("{}[{}]", type.type, join(extents));
}

std::string slices_text(const Node &node, const Spelling &spelling) {
    Parts slices;
    for (const Slice &slice : node.slices) {
        const std::string start = spelling.size(slice.start);
        slices.push_back(slice.axis < 0 ? start
                                        : message("{} + {} * i{}", start, slice.step, slice.axis));
    }
    return message("at=[{}]", join(slices));
}

// Parameter::spell shortens long lists, and this does not.
std::string value_text(const Parameter &parameter, const Value &value, const Spelling &spelling) {
    if (const std::vector<Size> sizes = value.sizes(); !sizes.empty()) {
        Parts entries;
        std::ranges::transform(sizes, std::back_inserter(entries), spelling.size);
        return message("[{}]", join(entries));
    }
    if (value.form == Value::Form::reals) {
        return message("[{}]{}", join(value.reals),
                       value.rows > 1 ? message(" in {} rows", value.rows) : "");
    }
    return value.form == Value::Form::unset ? "none" : parameter.spell(value);
}

// Defaults are left out, so that a new parameter of an operator changes no key.
void add_arguments(Parts &parts, const OperatorCall &call, const Spelling &spelling) {
    for (const Parameter &parameter : call.op->parameters) {
        const auto param = call.params.find(parameter.name);
        const std::string value =
            param != call.params.end()
                ? spelling.node(param->second)
                : value_text(parameter, call.arguments[parameter.name], spelling);
        if (value != value_text(parameter, parameter.fallback, spelling)) {
            parts.push_back(message("{}={}", parameter.name, value));
        }
    }
}

std::string terms_text(const Definition &definition, const Spelling &spelling) {
    Parts parts;
    for (const Term &term : definition.terms) {
        parts.push_back(message("t{}={}", parts.size(), spelling_of(term, spelling.size)));
    }
    for (const Deposit &deposit : definition.deposits) {
        parts.push_back(message("t{} at t[{}] border {} for t[{}]", deposit.amount,
                                join(deposit.targets), static_cast<int>(deposit.extension.border),
                                join(definition.loops)));
    }
    return message("{{{}}}",
                   join(parts) + (definition.value >= 0 ? message(": t{}", definition.value) : ""));
}

} // namespace

std::string spelling_of(const Term &term, const std::function<std::string(const Size &)> &size) {
    Parts operands;
    for (const TermId operand : term.operands) {
        operands.push_back(message("t{}", operand));
    }
    switch (term.kind) {
    case Term::Kind::number:
        return message("{} {}", term.type, term.number);
    case Term::Kind::size:
        return size(term.size);
    case Term::Kind::variable:
        return message("range({})", size(term.size));
    case Term::Kind::read:
        return message(
            "{} #{}[{}]{}{}", term.type, term.tensor, join(operands),
            term.is_inside ? ""
                           : message(" border {} {}", static_cast<int>(term.extension.border),
                                     term.extension.value),
            is_integer(term.type) ? message(" in {}..{}", term.range.low, term.range.high) : "");
    case Term::Kind::function:
        return message("{} {}({})", term.type, term.number > 0 ? "index" : name_of(term.function),
                       join(operands));
    case Term::Kind::reduction:
        return message("{} {} over({})", term.type, name_of(term.reduction), join(operands));
    }
    fail_unhandled();
}

std::string operation_of(const Node &node) {
    switch (node.kind) {
    case Kind::input:
        return "input";
    case Kind::param:
        return "param";
    case Kind::constant:
        return "constant";
    case Kind::elementwise:
        return to_text(name_of(node.function));
    case Kind::view:
        return "view";
    case Kind::scatter:
        return "scatter";
    case Kind::concat:
        return "concat";
    case Kind::sum:
        return "sum";
    case Kind::call:
        return to_text(node.call->op->name);
    case Kind::adjoint:
        return message("{}_adjoint", node.call->op->name);
    case Kind::definition:
        return "definition";
    case Kind::accumulation:
        return "accumulation";
    case Kind::scan:
        return "scan";
    case Kind::fold:
        return "fold";
    }
    fail_unhandled();
}

// A node's type is given only where it does not follow from the rest.
std::string spelling_of(const Node &node, const Spelling &spelling) {
    Parts parts;
    std::ranges::transform(node.operands, std::back_inserter(parts), spelling.node);
    switch (node.kind) {
    case Kind::input:
    case Kind::param:
        parts.push_back(type_text(node.type, spelling));
        break;
    case Kind::constant:
        parts.push_back(type_text(node.type, spelling));
        parts.push_back(join(node.values));
        break;
    case Kind::elementwise:
        if (typing_of(node.function) == Typing::conversion) {
            parts.push_back(to_text(node.type.type));
        }
        break;
    case Kind::view:
    case Kind::scatter:
        parts.push_back(slices_text(node, spelling));
        parts.push_back(type_text(node.type, spelling));
        break;
    case Kind::concat:
    case Kind::sum:
        parts.push_back(message("axis={}", node.axis));
        break;
    case Kind::definition:
    case Kind::accumulation:
        parts.push_back(terms_text(*node.definition, spelling));
        parts.push_back(to_text(node.type.type));
        break;
    case Kind::scan:
        parts.push_back(message("axis={}, reverse={}", node.axis, node.is_reversed));
        break;
    case Kind::fold:
        parts.push_back(slices_text(node, spelling));
        parts.push_back(message("border={}", static_cast<int>(node.border)));
        break;
    case Kind::call:
        add_arguments(parts, *node.call, spelling);
        break;
    case Kind::adjoint:
        add_arguments(parts, *node.call, spelling);
        parts.push_back(type_text(node.type, spelling));
        break;
    }
    return message("{}{}({}){}", node.is_weak ? "weak " : "", operation_of(node), join(parts),
                   node.port > 0 ? message("[{}]", node.port) : "");
}

std::string listing_of(const Graph &graph) {
    constexpr size_t kLongest = 160;
    const Spelling spelling{[](const Size &size) { return to_text(size); },
                            [](NodeId id) { return message("%{}", id); }};
    std::string text;
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        const Node &node = graph[id];
        std::string definition = spelling_of(node, spelling);
        if (definition.size() > kLongest) {
            definition.replace(kLongest, std::string::npos, "...");
        }
        text += message("  %{}: {} = {}  # {}{}{}\n", id, node.type, definition,
                        node.origin.line > 0 ? message("line {}: ", node.origin.line) : "",
                        node.name.empty() ? "" : node.name + " = ", node.origin.label);
    }
    for (const Port &output : graph.ports_of(PlanValue::Kind::output)) {
        text += message("  output {} = %{}\n", output.name, output.node);
    }
    return text;
}

} // namespace sylvite::language
