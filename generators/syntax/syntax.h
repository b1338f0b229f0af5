// Pipeline text as a tree. Nothing in it has been given a meaning yet.
#pragma once

#include "generators/graph/source.h"

#include <optional>

namespace sylvite::language {

constexpr int kMaxNesting = 64; // Of brackets, braces and signs.
constexpr int kMaxClauses = 16; // Of one comprehension.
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
        results,  // Several values with commas between them.
        // A value, with a keyword for each clause: the variable and what it runs over, or with an
        // empty name a condition. In a list or a call, it is the only operand.
        comprehension,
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
    enum class Kind : uint8_t {
        input,
        param,
        assignment,
        constant,
        definition,
        scatter, // Its value is a comprehension of results: the amount, and then each target.
        layout,
        import, // A file's name keeps its quotation marks.
        function,
        loop,
        branch,
        result,
    };

    Kind kind;
    std::vector<Name> names;
    bool is_output = false;
    Name type{};                     // Of an input or a param.
    std::vector<Expression> sizes{}; // Of an input.
    // These are a definition's indices with their extents, or a function's parameters with their
    // defaults, which may be omitted.
    std::vector<Keyword> keywords{};
    Expression value{Expression::Kind::omitted};
    std::vector<Statement> body{}, otherwise{};

    [[nodiscard]] bool has_value() const { return value.kind != Expression::Kind::omitted; }
};

std::vector<Statement> parse_pipeline(const Source &source, size_t file = 0);

// `f | g(k=1)`: calls with no tensor written out. Empty text is an empty chain.
std::vector<Expression> parse_chain(const Source &source);

} // namespace sylvite::language
