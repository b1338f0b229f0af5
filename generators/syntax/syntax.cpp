#include "generators/syntax/syntax.h"

#include "generators/syntax/lexer.h"

#include <algorithm>
#include <cmath>

namespace sylvite::language {
namespace {

using Kind = Expression::Kind;

class Parser {
public:
    explicit Parser(const Source &source) : source_(source), tokens_(tokenize(source)) {}

    std::vector<Statement> pipeline() {
        std::vector<Statement> statements;
        while (!at(Token::Kind::end)) {
            statements.push_back(statement());
            if (!take(Token::Kind::line_end) && !at(Token::Kind::end)) {
                expected("the end of the line");
            }
        }
        return statements;
    }

    std::vector<Expression> chain() {
        std::vector<Expression> calls;
        while (!at(Token::Kind::end)) {
            if (!calls.empty() && !take_pipe()) {
                expected("| before the next operator");
            }
            calls.push_back(call(name("an operator"), {}));
            take(Token::Kind::line_end);
        }
        return calls;
    }

private:
    [[nodiscard]] const Token &peek(size_t ahead = 0) const {
        return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
    }
    [[nodiscard]] bool at(Token::Kind kind) const { return peek().kind == kind; }
    [[nodiscard]] bool at(std::string_view text, size_t ahead = 0) const {
        return source_.text(peek(ahead).span) == text;
    }

    template <typename What>
    bool take(What what) {
        const bool found = at(what);
        next_ += found ? 1 : 0;
        return found;
    }

    Name advance() {
        const Span span = tokens_[next_++].span;
        return {std::string(source_.text(span)), span};
    }

    [[noreturn]] void expected(std::string_view what) const {
        const std::string_view found = source_.text(peek().span);
        source_.fail(peek().span, "expected {}, but {}", what,
                     found.empty() ? "the line ends" : message("found '{}'", found));
    }

    void expect(std::string_view symbol, std::string_view purpose) {
        if (!take(symbol)) {
            expected(message("'{}' {}", symbol, purpose));
        }
    }

    Name name(std::string_view what) {
        if (!at(Token::Kind::name)) {
            expected(what);
        }
        return advance();
    }

    // A line may break on either side of a |.
    bool take_pipe() {
        next_ += at(Token::Kind::line_end) && at("|", 1) ? 1 : 0;
        const bool found = take("|");
        if (found) {
            take(Token::Kind::line_end);
        }
        return found;
    }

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

    Statement statement() {
        Statement result{Statement::Kind::assignment};
        if (at(Token::Kind::name) && peek(1).kind == Token::Kind::name) {
            const Name word = advance();
            if (word.text == "input" || word.text == "param") {
                return declaration(word.text == "input");
            }
            if (word.text != "output") {
                source_.fail(word.span, "a line starts with input, param, output or NAME ={}",
                             suggestion(word.text, {"input", "param", "output"}));
            }
            result.kind = Statement::Kind::output;
        }
        do {
            result.names.push_back(name("a name"));
        } while (take(","));
        if (result.kind == Statement::Kind::assignment || at("=")) {
            expect("=", "and a value");
            result.value = expression();
        }
        return result;
    }

    Statement declaration(bool is_input) {
        Statement result{is_input ? Statement::Kind::input : Statement::Kind::param, {advance()}};
        expect(":", "and a type");
        result.type = name("a type, such as u8 or f32");
        if (is_input) {
            expect("[", "and the sizes, as in u8[h, w, 3]");
            items("]", [&] { result.sizes.push_back(expression()); });
        } else if (take("=")) {
            result.value = expression();
        }
        return result;
    }

    [[nodiscard]] Expression node(Kind kind, Name name, std::vector<Expression> operands) const {
        Expression result{kind, std::move(name), 0, std::move(operands)};
        for (const Expression &operand : result.operands) {
            result.depth = std::max(result.depth, operand.depth + 1);
        }
        if (result.depth > kMaxDepth) {
            source_.fail(result.name.span,
                         "this statement chains more than the limit of {} operations", kMaxDepth);
        }
        return result;
    }

    template <typename... Operands>
    static std::vector<Expression> list_of(Operands... operands) {
        std::vector<Expression> list;
        (list.push_back(std::move(operands)), ...);
        return list;
    }

    Expression expression() {
        Expression value = comparison();
        while (take_pipe()) {
            value = indexed(call(name("an operator after |"), list_of(std::move(value))));
        }
        return value;
    }

    Expression binary(std::initializer_list<std::string_view> symbols,
                      Expression (Parser::*operand)()) {
        Expression left = (this->*operand)();
        while (std::ranges::any_of(symbols, [&](auto symbol) { return at(symbol); })) {
            Name symbol = advance();
            take(Token::Kind::line_end);
            left =
                node(Kind::call, std::move(symbol), list_of(std::move(left), (this->*operand)()));
            if (operand == &Parser::sum) {
                break; // a < b < c would not mean what it seems to.
            }
        }
        return left;
    }

    Expression comparison() { return binary({"<", "<=", ">", ">=", "==", "!="}, &Parser::sum); }
    Expression sum() { return binary({"+", "-"}, &Parser::product); }
    Expression product() { return binary({"*", "/"}, &Parser::signed_power); }

    // Every recursion passes through here.
    Expression signed_power() {
        if (++nesting_ > kMaxNesting) {
            source_.fail(peek().span, "this is nested deeper than the limit of {}", kMaxNesting);
        }
        Expression value = at("-") || at("+") ? with_sign() : power();
        --nesting_;
        return value;
    }

    Expression with_sign() {
        Name sign = advance();
        Expression value = signed_power();
        if (sign.text == "+") {
            return value;
        }
        if (value.kind == Kind::number) {
            value.number = -value.number;
            value.name.span.begin = sign.span.begin;
            return value;
        }
        return node(Kind::call, std::move(sign), list_of(std::move(value)));
    }

    Expression power() {
        Expression base = indexed(primary());
        if (!at("**")) {
            return base;
        }
        Name symbol{"pow", advance().span};
        return node(Kind::call, std::move(symbol), list_of(std::move(base), signed_power()));
    }

    Expression indexed(Expression value) {
        while (at("[")) {
            Name bracket = advance();
            std::vector<Expression> entries = list_of(std::move(value));
            items("]", [&] { entries.push_back(index_entry()); });
            value = node(Kind::index, std::move(bracket), std::move(entries));
        }
        return value;
    }

    Expression index_entry() {
        if (at("...")) {
            return {Kind::ellipsis, advance()};
        }
        const Name place{"", peek().span};
        std::vector<Expression> parts;
        do {
            const bool omitted = at(":") || at(",") || at("]");
            parts.push_back(omitted ? Expression{Kind::omitted, place} : signed_power());
        } while (parts.size() < 3 && take(":"));
        if (parts.size() == 1) {
            return std::move(parts[0]);
        }
        parts.resize(3, {Kind::omitted, place});
        return node(Kind::slice, place, std::move(parts));
    }

    Expression primary() {
        if (at(Token::Kind::number) || at("inf")) {
            const double number = at("inf") ? HUGE_VAL : peek().number;
            return {Kind::number, advance(), number};
        }
        if (at("[")) {
            Name bracket = advance();
            std::vector<Expression> entries;
            items("]", [&] { entries.push_back(expression()); });
            bracket.span.end = tokens_[next_ - 1].span.end;
            return node(Kind::list, std::move(bracket), std::move(entries));
        }
        if (take("(")) {
            Expression inner = expression();
            expect(")", "to close the bracket");
            return inner;
        }
        Name word = name("a value");
        return at("(") ? call(std::move(word), {}) : Expression{Kind::name, std::move(word)};
    }

    Expression call(Name callee, std::vector<Expression> operands) {
        std::vector<Keyword> keywords;
        if (take("(")) {
            items(")", [&] {
                if (at(Token::Kind::name) && at("=", 1)) {
                    Name key = advance();
                    advance();
                    keywords.push_back({std::move(key), expression()});
                } else if (keywords.empty()) {
                    operands.push_back(expression());
                } else {
                    expected("NAME=VALUE after a named argument");
                }
            });
        }
        Expression result = node(Kind::call, std::move(callee), std::move(operands));
        result.keywords = std::move(keywords);
        return result;
    }

    const Source &source_;
    std::vector<Token> tokens_;
    size_t next_ = 0;
    int nesting_ = 0;
};

} // namespace

std::vector<Statement> parse_pipeline(const Source &source) {
    return Parser(source).pipeline();
}

std::vector<Expression> parse_chain(const Source &source) {
    return Parser(source).chain();
}

} // namespace sylvite::language
