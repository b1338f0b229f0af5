#include "generators/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace sylvite::language {
namespace {

using Kind = Token::Kind;

// Each comes before its prefixes.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"...", "<=", ">=", "==", "!=", "**", "//", "+=", "<", ">", "=", "+", "-",
     "*",   "/",  "%",  "@",  "|",  ",",  ":",  "(",  ")", "[", "]", "{", "}"});

// The last is the no-break space, which text copied from a page often holds.
constexpr std::array<std::string_view, 4> kSpaces{" ", "\t", "\f", "\xC2\xA0"};

bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

bool is_name_character(char character) {
    return is_digit(character) || character == '_' || (character >= 'a' && character <= 'z') ||
           (character >= 'A' && character <= 'Z');
}

size_t prefix_length(std::string_view text, std::span<const std::string_view> prefixes) {
    const auto found =
        std::ranges::find_if(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
    return found != prefixes.end() ? found->size() : 0;
}

template <typename Predicate>
size_t run_length(std::string_view text, const Predicate &belongs) {
    return std::ranges::find_if_not(text, belongs) - text.begin();
}

Token number_at(const Source &source, size_t at) {
    const std::string_view rest = std::string_view(source.text()).substr(at);
    double number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
    const size_t length = end - rest.begin();
    const size_t trailing =
        run_length(rest.substr(length), [](char c) { return is_name_character(c) || c == '.'; });
    const Span span{at, at + length + trailing};
    if (trailing > 0) {
        source.fail(span, "this is not a number");
    }
    if (error != std::errc()) {
        source.fail(span, "this number is out of the range of f64");
    }
    return {Kind::number, span, number};
}

Token token_at(const Source &source, size_t at) {
    const std::string_view rest = std::string_view(source.text()).substr(at);
    if (is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]))) {
        return number_at(source, at);
    }
    if (const size_t length = run_length(rest, is_name_character)) {
        if (length > kMaxNameLength) {
            source.fail({at, at + length}, "this name is longer than the limit of {} characters",
                        kMaxNameLength);
        }
        return {Kind::name, {at, at + length}};
    }
    if (const size_t length = prefix_length(rest, kSymbols)) {
        return {Kind::symbol, {at, at + length}};
    }
    const Span span{at, at + 1};
    if (rest[0] == '"' || rest[0] == '\'') {
        source.fail(span, "words are written without quotes");
    }
    if (static_cast<unsigned char>(rest[0]) >= 0x80) {
        source.fail(span, "only comments may hold characters outside ASCII");
    }
    if (rest[0] < ' ' || rest[0] == '\x7F') {
        source.fail(span, "the invisible control character {} has no meaning here", int{rest[0]});
    }
    source.fail(span, "the character '{}' has no meaning here", source.text(span));
}

Token file_name_at(const Source &source, size_t at) {
    const std::string &text = source.text();
    const size_t end = text.find_first_of(std::string{text[at], '\n'}, at + 1);
    if (end == std::string::npos || text[end] == '\n') {
        source.fail({at, at + 1}, "this quotation mark is never closed");
    }
    return {Kind::file_name, {at, end + 1}};
}

} // namespace

std::vector<Token> tokenize(const Source &source, size_t file) {
    const Span whole = source.files().at(file).span;
    const std::string_view text = source.text({0, whole.end});
    std::vector<Token> tokens;
    std::vector<Span> open_brackets;
    for (size_t at = whole.begin; at < text.size();) {
        if (const size_t space = prefix_length(text.substr(at), kSpaces)) {
            at += space;
        } else if (text[at] == '#') {
            at = std::min(text.find('\n', at), text.size());
        } else if (text[at] == '\n') {
            if (open_brackets.empty() && !tokens.empty() && tokens.back().kind != Kind::line_end) {
                tokens.push_back({Kind::line_end, {at, at}});
            }
            ++at;
        } else if ((text[at] == '"' || text[at] == '\'') && !tokens.empty() &&
                   source.text(tokens.back().span) == "import") {
            at = tokens.emplace_back(file_name_at(source, at)).span.end;
        } else {
            const Span span = tokens.emplace_back(token_at(source, at)).span;
            if (text[at] == '(' || text[at] == '[') {
                open_brackets.push_back(span);
            } else if ((text[at] == ')' || text[at] == ']') && !open_brackets.empty()) {
                open_brackets.pop_back();
            }
            at = span.end;
        }
    }
    if (!open_brackets.empty()) {
        source.fail(open_brackets.back(), "this bracket is never closed");
    }
    const size_t end = tokens.empty() ? whole.begin : tokens.back().span.end;
    tokens.push_back({Kind::end, {end, end}});
    return tokens;
}

} // namespace sylvite::language
