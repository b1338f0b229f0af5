#include "apps/python/graph_json.h"

#include "generators/graph/passes/passes.h"
#include "generators/graph/spelling.h"
#include "generators/syntax/elaborate.h"
#include "generators/syntax/imports.h"

#include <nlohmann/json.hpp>

namespace sylvite {
namespace {

using Json = nlohmann::json;
using language::Node;
using language::Term;

// Each node has a copy of its line, so a long one is cut here.
constexpr size_t kLongestLine = 200;

template <typename Items, typename Convert>
Json list_of(const Items &items, const Convert &convert) {
    Json list = Json::array();
    for (const auto &item : items) {
        list.push_back(convert(item));
    }
    return list;
}

Json number(double value) {
    return std::isfinite(value) ? Json(value) : Json(std::to_string(value));
}

Json extension(const language::Extension &rule) {
    return {{"border", border_parameter().choices->words.at(static_cast<size_t>(rule.border))},
            {"value", number(rule.value)}};
}

class GraphWriter {
public:
    GraphWriter(const language::Graph &graph, const language::Source &source)
        : graph_(graph), source_(source) {}

    [[nodiscard]] Json whole() const {
        const auto ports = [&](PlanValue::Kind kind) {
            return list_of(graph_.ports_of(kind), [](const language::Port &port) -> Json {
                return {{"name", port.name},
                        {"node", port.node},
                        {"is_size", port.is_size},
                        {"range", {number(port.minimum), number(port.maximum)}}};
            });
        };
        Json all{{"inputs", ports(PlanValue::Kind::input)},
                 {"params", ports(PlanValue::Kind::param)},
                 {"outputs", ports(PlanValue::Kind::output)}};
        all["nodes"] = list_of(graph_.nodes, [&](const Node &one) { return node(one); });
        all["checks"] = list_of(graph_.symbols->checks(), [](const DeferredCheck &check) -> Json {
            return {{"formula", check.formula}, {"message", check.message}};
        });
        // Writing a size may add a formula, so these come last.
        all["formulas"] = list_of(graph_.symbols->all(), [](const Symbol &symbol) -> Json {
            return {symbol.formula.kind, symbol.formula.a, symbol.formula.b};
        });
        return all;
    }

private:
    [[nodiscard]] Json size(const Size &value) const { return value.formula(*graph_.symbols); }

    [[nodiscard]] std::string line_around(language::Span span) const {
        const std::string &text = source_.text();
        const size_t begin = span.begin == 0 ? 0 : text.rfind('\n', span.begin - 1) + 1;
        return text.substr(begin, std::min(text.find('\n', span.begin) - begin, kLongestLine));
    }

    // An argument that sizes may give is {"sizes": [...]}, and one that a param gives is
    // {"param": NODE}.
    [[nodiscard]] Json argument(const language::OperatorCall &call,
                                const Parameter &parameter) const {
        const Value &value = call.arguments[parameter.name];
        if (const auto param = call.params.find(parameter.name); param != call.params.end()) {
            return {{"param", param->second}};
        }
        if (value.is_symbolic()) {
            return {{"sizes", list_of(value.sizes(), [&](const Size &one) { return size(one); })}};
        }
        switch (value.form) {
        case Value::Form::unset:
            return nullptr;
        case Value::Form::number:
            return parameter.kind == Parameter::Kind::real
                       ? Json{{"real", number(value.number)}}
                       : Json(static_cast<int64_t>(value.number));
        case Value::Form::word:
            return call.arguments.word(parameter.name);
        case Value::Form::list:
            return std::vector(value.list().begin(), value.list().end());
        case Value::Form::reals:
            return {{"reals", value.reals}, {"rows", value.rows}};
        }
        language::fail_unhandled();
    }

    [[nodiscard]] Json call(const language::OperatorCall &one) const {
        Json all{{"arguments", Json::object()}, {"derived", Json::object()}};
        for (const Parameter &parameter : one.op->parameters) {
            all["arguments"][parameter.name] = argument(one, parameter);
        }
        for (const DerivedParameter &derived : one.traits.derived) {
            all["derived"][derived.name] = size(derived.value);
        }
        return all;
    }

    [[nodiscard]] Json term(const Term &one) const {
        Json all{{"type", to_text(one.type)},
                 {"operands", one.operands},
                 {"variables", one.variables},
                 {"range", {number(one.range.low), number(one.range.high)}}};
        switch (one.kind) {
        case Term::Kind::number:
            all.update({{"kind", "number"}, {"number", number(one.number)}});
            break;
        case Term::Kind::size:
            all.update({{"kind", "size"}, {"size", size(one.size)}});
            break;
        case Term::Kind::variable:
            all.update({{"kind", "variable"}, {"size", size(one.size)}});
            break;
        case Term::Kind::read:
            all.update({{"kind", "read"}, {"tensor", one.tensor}});
            all.update(extension(one.extension));
            break;
        case Term::Kind::function:
            all.update({{"kind", "function"},
                        {"function", name_of(one.function)},
                        {"farthest_index", one.number}});
            break;
        case Term::Kind::reduction:
            all.update({{"kind", "reduction"}, {"reduction", name_of(one.reduction)}});
            break;
        }
        return all;
    }

    [[nodiscard]] Json definition(const language::Definition &one) const {
        return {{"terms", list_of(one.terms, [&](const Term &part) { return term(part); })},
                {"indices", one.indices},
                {"value", one.value},
                {"loops", one.loops},
                {"deposits", list_of(one.deposits, [](const language::Deposit &deposit) {
                     Json all = extension(deposit.extension);
                     all.update({{"targets", deposit.targets}, {"amount", deposit.amount}});
                     return all;
                 })}};
    }

    [[nodiscard]] Json node(const Node &one) const {
        Json all{{"operation", operation_of(one)},
                 {"type", to_text(one.type.type)},
                 {"shape", list_of(one.type.shape(), [&](const Size &own) { return size(own); })},
                 {"operands", one.operands},
                 {"values", list_of(one.values, number)},
                 {"axis", one.axis},
                 {"is_reversed", one.is_reversed},
                 {"is_elementwise", one.kind == Node::Kind::elementwise},
                 {"place", source_.place_of(one.origin.span)},
                 {"line", one.origin.line},
                 {"text", line_around(one.origin.span)},
                 {"calls", one.origin.chain()}};
        all["slices"] = list_of(one.slices, [&](const language::Slice &slice) -> Json {
            return {{"start", size(slice.start)}, {"step", slice.step}, {"axis", slice.axis}};
        });
        if (one.call != nullptr) {
            all["call"] = call(*one.call);
        }
        if (one.definition != nullptr) {
            all["definition"] = definition(*one.definition);
        }
        return all;
    }

    const language::Graph &graph_;
    const language::Source &source_;
};

} // namespace

std::string graph_json(const language::Source &source) {
    const language::Source whole = with_imports(source);
    const language::Graph graph = remove_dead_nodes(elaborate(whole));
    return GraphWriter(graph, whole).whole().dump(-1, ' ', true, Json::error_handler_t::replace);
}

} // namespace sylvite
