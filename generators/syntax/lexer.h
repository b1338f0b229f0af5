// Splits pipeline text into tokens.
#pragma once

#include "generators/graph/source.h"

namespace sylvite::language {

constexpr size_t kMaxNameLength = 64;

struct Token {
    enum class Kind : uint8_t { name, number, symbol, file_name, line_end, end };

    Kind kind;
    Span span;
    double number = 0;
};

// Ends with Kind::end. Blank lines, and line breaks inside brackets, give no token. Braces are not
// brackets.
std::vector<Token> tokenize(const Source &source, size_t file = 0);

} // namespace sylvite::language
