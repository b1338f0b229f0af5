// Pipeline text as a tree. Nothing in it has been given a meaning yet.
#pragma once

#include "generators/graph/source.h"

#include <optional>

namespace sylvite::language {

constexpr int kMaxNesting = 64; // Of brackets and signs.
constexpr int kMaxDepth = 512;  // Operations that feed one another within one statement.

struct Name {
    std::string text;
    Span span;
};

struct Keyword;

struct Expression {
    enum class Kind : uint8_t {
        number,
        name,
        list,
        call,     // Also `a + b`, named "+", and `a | f`, as f(a).
        index,    // The tensor, then an entry for each axis.
        slice,    // Start, stop and step.
        omitted,  // A part of a slice.
        ellipsis, // The axes that an index leaves out.
    };

    Kind kind;
    Name name; // Its span is the place to point at, for every kind.
    double number = 0;
    std::vector<Expression> operands{};
    std::vector<Keyword> keywords;
    int depth = 1;
};

struct Keyword {
    Name name;
    Expression value;
};

struct Statement {
    enum class Kind : uint8_t { input, param, assignment, output };

    Kind kind;
    std::vector<Name> names;
    Name type{};                     // Of an input or a param.
    std::vector<Expression> sizes{}; // Of an input.
    std::optional<Expression> value{};
};

std::vector<Statement> parse_pipeline(const Source &source);

// `f | g(k=1)`: calls with no tensor written out. Empty text is an empty chain.
std::vector<Expression> parse_chain(const Source &source);

} // namespace sylvite::language
