#include "generators/syntax/evaluate.h"

#include "generators/syntax/binding.h"
#include "generators/syntax/literals.h"

#include <utility>

namespace sylvite::language {

using Kind = Expression::Kind;

std::vector<NodeId> Evaluator::results(const Expression &written) {
    switch (written.kind) {
    case Kind::number:
    case Kind::list:
        return {list(written)};
    case Kind::name:
        return {look_up(written.name)};
    case Kind::index:
        return {index(written)};
    case Kind::call: {
        const std::optional<NodeId> node = builtin(written);
        return node ? std::vector{*node} : operator_call(written);
    }
    case Kind::slice: // The parser makes these only as the entries of an index.
    case Kind::omitted:
    case Kind::ellipsis:
        break;
    }
    fail_unhandled();
}

NodeId Evaluator::look_up(const Name &name) const {
    if (const auto found = values.find(name.text); found != values.end()) {
        return found->second;
    }
    if (sizes.contains(name.text)) {
        source_.fail(name.span, "{} is a size, which only an input's shape can use", name.text);
    }
    if (operator_named(name.text) != nullptr) {
        source_.fail(name.span, "{0} is an operator: write {0}(x) or x | {0}", name.text);
    }
    std::vector<std::string_view> known;
    for (const auto &entry : values) {
        known.emplace_back(entry.first);
    }
    source_.fail(name.span, "nothing called {} comes before this{}", name.text,
                 suggestion(name.text, known));
}

NodeId Evaluator::value(const Expression &written) {
    const std::vector<NodeId> nodes = results(written);
    if (nodes.size() != 1) {
        source_.fail(written.name.span, "{0} gives {1} results: name each, as in a, b = {0}(...)",
                     written.name.text, nodes.size());
    }
    return nodes[0];
}

std::vector<NodeId> Evaluator::values_of(std::span<const Expression> written) {
    std::vector<NodeId> nodes;
    for (const Expression &operand : written) {
        nodes.push_back(value(operand));
    }
    return nodes;
}

NodeId Evaluator::list(const Expression &written) {
    const std::optional<LiteralArray> array = literal_array(written);
    if (!array || array->shape.size() > kMaxPipelineRank) {
        source_.fail(written.name.span,
                     "a list holds numbers, or lists of equal length up to {} deep",
                     kMaxPipelineRank);
    }
    return at(written.name, "constant",
              [&] { return builder_.constant(array->values, array->shape); });
}

int64_t Evaluator::whole_number(const Expression &written) const {
    const std::optional<double> number = literal_number(written);
    if (!number || *number != std::trunc(*number) || std::abs(*number) > 0x1p30) {
        source_.fail(written.name.span, "this must be a whole number within 2^30 of 0");
    }
    return static_cast<int64_t>(*number);
}

IndexEntry Evaluator::index_entry(const Expression &written) const {
    if (written.kind == Kind::ellipsis) {
        return {IndexEntry::Kind::ellipsis};
    }
    if (written.kind == Kind::name && written.name.text == "None") {
        return {IndexEntry::Kind::new_axis};
    }
    if (written.kind != Kind::slice) {
        return {IndexEntry::Kind::position, whole_number(written)};
    }
    const auto part = [&](size_t i) {
        const Expression &given = written.operands[i];
        return given.kind == Kind::omitted ? std::nullopt : std::optional(whole_number(given));
    };
    return {IndexEntry::Kind::slice, part(0), part(1), part(2).value_or(1)};
}

NodeId Evaluator::index(const Expression &written) {
    const NodeId tensor = value(written.operands[0]);
    std::vector<IndexEntry> entries;
    for (const Expression &entry : std::span(written.operands).subspan(1)) {
        entries.push_back(index_entry(entry));
    }
    return at(written.name, "slice", [&] { return builder_.indexed(tensor, entries); });
}

// The value of the argument `name`, or null. No other may be given.
const Expression *Evaluator::only_keyword(const Expression &call, std::string_view name) const {
    const Expression *found = nullptr;
    for (const auto &[key, given] : call.keywords) {
        if (key.text != name) {
            source_.fail(key.span, "{} has no argument called {}{}", call.name.text, key.text,
                         suggestion(key.text, {name}));
        }
        if (std::exchange(found, &given) != nullptr) {
            source_.fail(key.span, "{} is given twice", name);
        }
    }
    return found;
}

void Evaluator::require_operands(const Expression &call, size_t count) const {
    if (call.operands.size() != count) {
        source_.fail(call.name.span, "{} takes {} value{}, but got {}", call.name.text, count,
                     count == 1 ? "" : "s", call.operands.size());
    }
}

NodeId Evaluator::concat(const Expression &call) {
    const Expression *axis = only_keyword(call, "axis");
    const bool listed = call.operands.size() == 1 && call.operands[0].kind == Kind::list;
    const std::vector<NodeId> parts = values_of(listed ? call.operands[0].operands : call.operands);
    return at(call.name, "concat", [&] {
        require(!parts.empty(), "it needs tensors to join");
        return builder_.concatenated(parts, axis != nullptr ? whole_number(*axis) : -1);
    });
}

NodeId Evaluator::transpose(const Expression &call) {
    const Expression *order = only_keyword(call, "axes");
    if (order == nullptr && call.operands.size() == 2) {
        order = &call.operands[1];
    } else {
        require_operands(call, 1);
    }
    if (order == nullptr || order->kind != Kind::list) {
        source_.fail(call.name.span, "transpose needs the new order, as in axes=[2, 0, 1]");
    }
    const NodeId tensor = value(call.operands[0]);
    std::vector<int64_t> axes;
    for (const Expression &axis : order->operands) {
        axes.push_back(whole_number(axis));
    }
    return at(call.name, "transpose", [&] { return builder_.transposed(tensor, axes); });
}

std::optional<NodeId> Evaluator::builtin(const Expression &call) {
    const std::string &name = call.name.text;
    if (name == "concat" || name == "transpose") {
        return name == "concat" ? concat(call) : transpose(call);
    }
    const Builtin *found = find_builtin(name, call.operands.size());
    if (found == nullptr && name != "clamp") {
        return std::nullopt;
    }
    only_keyword(call, "");
    require_operands(call, found != nullptr ? found->operands : 3);
    std::vector<NodeId> operands = values_of(call.operands);
    return at(call.name, name, [&] {
        if (found == nullptr) {
            const NodeId raised = builder_.apply(Function::max, {operands[0], operands[1]});
            return builder_.apply(Function::min, {raised, operands[2]});
        }
        if (found->is_swapped) {
            std::ranges::reverse(operands);
        }
        return builder_.apply(found->function, operands);
    });
}

std::vector<NodeId> Evaluator::operator_call(const Expression &call) {
    Scope scope{.other_names = {"clamp", "concat", "transpose"}, .builder = &builder_};
    std::ranges::transform(builtins(), std::back_inserter(scope.other_names), &Builtin::name);
    for (const Port &port : builder_.graph().ports) {
        const auto bound = values.find(port.name);
        if (port.kind == PlanValue::Kind::param && bound->second == port.node) {
            scope.params.emplace(port.name, port.node);
        }
    }
    const BoundCall bound = language::bind(source_, call.name, call.keywords, scope);
    const Operator &op = *bound.op;
    if (call.operands.size() > op.inputs.size()) {
        source_.fail(call.operands[op.inputs.size()].name.span,
                     "{} takes no more tensors, and other arguments are written NAME=VALUE",
                     call.name.text);
    }
    const std::vector<NodeId> operands = values_of(call.operands);
    const bool states_layout = std::ranges::any_of(
        call.keywords, [](const Keyword &keyword) { return keyword.name.text == "layout"; });
    return at(call.name, call.name.text, [&] {
        return builder_.call({.op = &op,
                              .arguments = bound.arguments,
                              .params = bound.params,
                              .states_layout = states_layout},
                             operands);
    });
}

} // namespace sylvite::language
