#include "generators/syntax/binding.h"

#include <algorithm>
#include <cmath>

namespace sylvite::language {
namespace {

using Kind = Expression::Kind;

const std::vector<std::string_view> &cast_names() {
    return describe::convert().parameters.front().choices->words;
}

std::optional<int> index_in(const std::vector<std::string_view> &words, std::string_view word) {
    const auto found = std::ranges::find(words, word);
    return found != words.end() ? std::optional<int>(found - words.begin()) : std::nullopt;
}

[[noreturn]] void fail_value(const Source &source, const Parameter &parameter,
                             const Expression &written, const std::string &hint = "") {
    source.fail(written.name.span, "{} is {}, but must be {}{}", parameter.name,
                written.kind == Kind::call || written.kind == Kind::index
                    ? "computed"
                    : source.text(written.name.span).substr(0, 80),
                parameter.expectation(), hint);
}

std::vector<std::string_view> words_of(const Parameter &parameter) {
    if (parameter.kind == Parameter::Kind::flag) {
        return {"false", "true"};
    }
    return parameter.choices != nullptr ? parameter.choices->words
                                        : std::vector<std::string_view>();
}

Value list_value(const Source &source, const Parameter &parameter, const Expression &written,
                 const LiteralArray &array) {
    if (parameter.kind >= Parameter::Kind::reals && array.shape.size() <= 2) {
        return Value::of_reals(array.values, array.shape.size() == 2 ? array.shape[0] : 1);
    }
    std::vector<int64_t> entries;
    for (const double entry : array.values) {
        if (array.shape.size() > 1 || entry != std::trunc(entry) || std::abs(entry) > 0x1p53 ||
            entries.size() == Value::kMaxLength) {
            fail_value(source, parameter, written);
        }
        entries.push_back(static_cast<int64_t>(entry));
    }
    return Value::of_list(entries);
}

Value value_of(const Source &source, const Parameter &parameter, const Expression &written) {
    if (written.kind == Kind::name) {
        return word_value(source, parameter, written);
    }
    const std::optional<LiteralArray> array = literal_array(written);
    if (!array) {
        fail_value(source, parameter, written,
                   parameter.may_be_run_time ? ", or in a pipeline the name of a param" : "");
    }
    return array_value(source, parameter, written, *array);
}

} // namespace

std::optional<int> word_index(const Parameter &parameter, std::string_view word) {
    return index_in(words_of(parameter), word);
}

Value word_value(const Source &source, const Parameter &parameter, const Expression &written) {
    const std::optional<int> index = word_index(parameter, written.name.text);
    if (!index) {
        fail_value(source, parameter, written, suggestion(written.name.text, words_of(parameter)));
    }
    return parameter.choices != nullptr ? Value::of_word(*index) : Value::of_number(*index);
}

Value array_value(const Source &source, const Parameter &parameter, const Expression &written,
                  const LiteralArray &array) {
    return array.shape.empty() ? parameter.filled_with(array.values[0])
                               : list_value(source, parameter, written, array);
}

std::vector<std::string_view> operator_names() {
    std::vector<std::string_view> names = cast_names();
    for (const Operator *op : catalogue()) {
        names.push_back(op->name);
    }
    return names;
}

const Operator *operator_named(std::string_view name) {
    return index_in(cast_names(), name) ? &describe::convert() : find_operator(name);
}

BoundCall bind(const Source &source, const Name &callee, const std::vector<Keyword> &keywords,
               const Scope &scope) {
    const Operator *op = operator_named(callee.text);
    if (op == nullptr) {
        std::vector<std::string_view> known = operator_names();
        known.insert(known.begin(), scope.other_names.begin(), scope.other_names.end());
        source.fail(callee.span, "there is no operator called {}{}", callee.text,
                    suggestion(callee.text, known));
    }
    BoundCall call{op, Arguments(op->parameters), callee};
    std::vector<std::string_view> names;
    if (const std::optional<int> type = index_in(cast_names(), callee.text)) {
        call.arguments.set(0, Value::of_word(*type));
        call.arguments.set(1, Value::of_number(0));
    } else {
        std::ranges::transform(op->parameters, std::back_inserter(names), &Parameter::name);
    }
    std::vector<bool> given(names.size());
    for (const auto &[key, written] : keywords) {
        const std::optional<int> index = index_in(names, key.text);
        if (!index) {
            source.fail(key.span, "{} has no argument called {} (it takes {}){}", callee.text,
                        key.text, names.empty() ? "none" : join(names, " and "),
                        suggestion(key.text, names));
        }
        if (given[*index]) {
            source.fail(key.span, "{} is given twice", key.text);
        }
        given[*index] = true;
        const Parameter &parameter = op->parameters[*index];
        const Value value = source.blame(written.name.span, callee.text, [&] {
            const std::optional<Value> found =
                scope.value_for ? scope.value_for(parameter, written, call) : std::nullopt;
            return found ? *found : value_of(source, parameter, written);
        });
        source.blame(written.name.span, callee.text, [&] { parameter.check(value); });
        call.arguments.set(*index, value);
    }
    source.blame(callee.span, callee.text, [&] {
        for (size_t i = 0; i < op->parameters.size(); ++i) {
            if (op->parameters[i].name != scope.supplied) {
                op->parameters[i].check(call.arguments.at(i));
            }
        }
    });
    return call;
}

std::vector<BoundCall> bind_chain(const Source &source) {
    std::vector<BoundCall> chain;
    for (const Expression &call : parse_chain(source)) {
        if (!call.operands.empty()) {
            source.fail(call.operands[0].name.span,
                        "in a chain every argument is written NAME=VALUE");
        }
        BoundCall bound = bind(source, call.name, call.keywords);
        if (!chain.empty()) {
            const size_t given = chain.back().op->outputs.size();
            if (given < bound.op->required_inputs() || given > bound.op->inputs.size()) {
                source.fail(call.name.span, "{} takes {} tensors, but {} gives {}", call.name.text,
                            bound.op->required_inputs(), chain.back().name.text, given);
            }
        }
        chain.push_back(std::move(bound));
    }
    return chain;
}

} // namespace sylvite::language
