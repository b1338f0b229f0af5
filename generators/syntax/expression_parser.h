// Reads expressions from a file's tokens. The parser of statements builds on it.
#pragma once

#include "generators/syntax/lexer.h"
#include "generators/syntax/syntax.h"

namespace sylvite::language {

class ExpressionParser {
public:
    ExpressionParser(const Source &source, size_t file)
        : source_(source), tokens_(tokenize(source, file)) {}

    std::vector<Expression> chain();

protected:
    [[nodiscard]] const Token &peek(size_t ahead = 0) const {
        return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
    }
    [[nodiscard]] bool at(Token::Kind kind, size_t ahead = 0) const {
        return peek(ahead).kind == kind;
    }
    [[nodiscard]] bool at(std::string_view text, size_t ahead = 0) const {
        return source_.text(peek(ahead).span) == text;
    }

    template <typename What>
    bool take(What what) {
        const bool found = at(what);
        next_ += found ? 1 : 0;
        return found;
    }

    Name advance();
    [[noreturn]] void expected(std::string_view what) const;
    void expect(std::string_view symbol, std::string_view purpose);
    Name name(std::string_view what);

    // Items up to `close`, with an optional comma after the last.
    template <typename Item>
    void items(std::string_view close, const Item &item) {
        while (!take(close)) {
            item();
            if (!take(",") && !at(close)) {
                expected(message("',' or '{}'", close));
            }
        }
    }

    // Every recursion passes through here.
    template <typename Parse>
    auto nested(const Parse &parse) {
        if (++nesting_ > kMaxNesting) {
            source_.fail(peek().span, "this is nested deeper than the limit of {}", kMaxNesting);
        }
        auto parsed = parse();
        --nesting_;
        return parsed;
    }

    [[nodiscard]] Expression node(Expression::Kind kind, Name name,
                                  std::vector<Expression> operands) const;
    Expression expression();
    // One expression, or several with commas between them.
    Expression results();
    // Reads one `for` or `if` of a comprehension.
    Keyword clause();

    const Source &source_;
    bool has_bound_not_ = false; // The text has a value called `not`, which hides the word.

private:
    bool take_pipe();
    Expression binary(std::initializer_list<std::string_view> symbols,
                      Expression (ExpressionParser::*operand)());
    Expression disjunction();
    Expression conjunction();
    Expression negation();
    Expression comparison();
    Expression sum();
    Expression product();
    Expression signed_power();
    Expression with_sign();
    Expression power();
    Expression indexed(Expression value);
    Expression index_entry();
    Expression primary();
    // An expression, with the clauses of a comprehension if they follow it.
    Expression with_clauses();
    Expression call(Name callee, std::vector<Expression> operands);

    std::vector<Token> tokens_;
    size_t next_ = 0;
    int nesting_ = 0;
};

} // namespace sylvite::language
