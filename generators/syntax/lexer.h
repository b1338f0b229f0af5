// Splits pipeline text into tokens.
#pragma once

#include "generators/graph/source.h"

namespace sylvite::language {

constexpr size_t kMaxNameLength = 64;

struct Token {
    enum class Kind : uint8_t { name, number, symbol, line_end, end };

    Kind kind;
    Span span;
    double number = 0;
};

// Ends with Kind::end. Blank lines, and line breaks inside brackets, give no token.
std::vector<Token> tokenize(const Source &source);

} // namespace sylvite::language
