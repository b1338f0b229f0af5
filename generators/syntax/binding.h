// Matches a call in the text with an operator of the catalogue.
#pragma once

#include "generators/graph/builder.h"
#include "generators/syntax/literals.h"

namespace sylvite::language {

struct BoundCall {
    const Operator *op;
    Arguments arguments;
    Name name; // As written.
    std::map<std::string_view, NodeId> params{};
};

// What a pipeline adds to the operators.
struct Scope {
    std::vector<std::string_view> other_names{}; // They may be suggested for a misspelt operator.
    // It evaluates an argument, or gives none to have it read as a literal or a bare word.
    std::function<std::optional<Value>(const Parameter &, const Expression &, BoundCall &)>
        value_for{};
    std::string_view supplied{}; // A tensor stands for this argument.
};

// The operators' names, and those of the casts: u8 is convert(type=u8, rescale=false).
std::vector<std::string_view> operator_names();
// Null when `name` is not among them.
const Operator *operator_named(std::string_view name);

// The place of `word` among those that `parameter` takes.
std::optional<int> word_index(const Parameter &parameter, std::string_view word);

// These two refuse what `parameter` cannot take, and point at `written`.
Value word_value(const Source &source, const Parameter &parameter, const Expression &written);
Value array_value(const Source &source, const Parameter &parameter, const Expression &written,
                  const LiteralArray &array);

// Finds the operator and checks its arguments, which `keywords` must give as literals, unless
// `scope` has more.
BoundCall bind(const Source &source, const Name &callee, const std::vector<Keyword> &keywords,
               const Scope &scope = {});

// Each operator of a chain is fed the results of the one before it.
std::vector<BoundCall> bind_chain(const Source &source);

} // namespace sylvite::language
