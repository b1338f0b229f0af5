// Matches a call in the text with an operator of the catalogue.
#pragma once

#include "generators/graph/builder.h"
#include "generators/syntax/syntax.h"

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
    std::map<std::string, NodeId> params{};
    Builder *builder = nullptr; // It has the params.
};

// The operators' names, and those of the casts: u8 is convert(type=u8, rescale=false).
std::vector<std::string_view> operator_names();
// Null when `name` is not among them.
const Operator *operator_named(std::string_view name);

// Finds the operator and checks its arguments, which `keywords` must give as literals or params.
BoundCall bind(const Source &source, const Name &callee, const std::vector<Keyword> &keywords,
               const Scope &scope = {});

// Each operator of a chain is fed the results of the one before it.
std::vector<BoundCall> bind_chain(const Source &source);

} // namespace sylvite::language
