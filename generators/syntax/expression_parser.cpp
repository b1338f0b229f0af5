#include "generators/syntax/expression_parser.h"

#include <algorithm>
#include <cmath>

namespace sylvite::language {
namespace {

using Kind = Expression::Kind;

template <typename... Operands>
std::vector<Expression> list_of(Operands... operands) {
    std::vector<Expression> list;
    (list.push_back(std::move(operands)), ...);
    return list;
}

} // namespace

std::vector<Expression> ExpressionParser::chain() {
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

Name ExpressionParser::advance() {
    const Span span = tokens_[next_++].span;
    return {std::string(source_.text(span)), span};
}

void ExpressionParser::expected(std::string_view what) const {
    const std::string_view found = source_.text(peek().span);
    source_.fail(peek().span, "expected {}, but {}", what,
                 found.empty() ? "the line ends" : message("found '{}'", found));
}

void ExpressionParser::expect(std::string_view symbol, std::string_view purpose) {
    if (!take(symbol)) {
        expected(message("'{}' {}", symbol, purpose));
    }
}

Name ExpressionParser::name(std::string_view what) {
    if (!at(Token::Kind::name)) {
        expected(what);
    }
    return advance();
}

// A line may break on either side of a |.
bool ExpressionParser::take_pipe() {
    next_ += at(Token::Kind::line_end) && at("|", 1) ? 1 : 0;
    const bool found = take("|");
    if (found) {
        take(Token::Kind::line_end);
    }
    return found;
}

Expression ExpressionParser::node(Kind kind, Name name, std::vector<Expression> operands) const {
    Expression result{kind, std::move(name), 0, std::move(operands)};
    for (const Expression &operand : result.operands) {
        result.depth = std::max(result.depth, operand.depth + 1);
    }
    if (result.depth > kMaxDepth) {
        source_.fail(result.name.span, "this statement chains more than the limit of {} operations",
                     kMaxDepth);
    }
    return result;
}

Expression ExpressionParser::expression() {
    Expression value = disjunction();
    while (take_pipe()) {
        value = nested(
            [&] { return indexed(call(name("an operator after |"), list_of(std::move(value)))); });
    }
    return value;
}

Expression ExpressionParser::results() {
    const Name place{"", peek().span};
    std::vector<Expression> values;
    do {
        values.push_back(expression());
    } while (take(","));
    return values.size() == 1 ? std::move(values[0])
                              : node(Kind::results, place, std::move(values));
}

Expression ExpressionParser::binary(std::initializer_list<std::string_view> symbols,
                                    Expression (ExpressionParser::*operand)()) {
    Expression left = (this->*operand)();
    while (std::ranges::any_of(symbols, [&](auto symbol) { return at(symbol); })) {
        Name symbol = advance();
        take(Token::Kind::line_end);
        left = node(Kind::call, std::move(symbol), list_of(std::move(left), (this->*operand)()));
        if (operand == &ExpressionParser::sum) {
            break; // a < b < c would not mean what it seems to.
        }
    }
    return left;
}

Expression ExpressionParser::disjunction() {
    return binary({"or"}, &ExpressionParser::conjunction);
}

Expression ExpressionParser::conjunction() {
    return binary({"and"}, &ExpressionParser::negation);
}

Expression ExpressionParser::negation() {
    const bool has_operand =
        at(Token::Kind::name, 1) || at(Token::Kind::number, 1) || at("(", 1) || at("-", 1);
    if (!at("not") || has_bound_not_ || !has_operand) {
        return comparison();
    }
    Name word = advance();
    return node(Kind::call, std::move(word), list_of(nested([&] { return negation(); })));
}

Expression ExpressionParser::comparison() {
    return binary({"<", "<=", ">", ">=", "==", "!="}, &ExpressionParser::sum);
}

Expression ExpressionParser::sum() {
    return binary({"+", "-"}, &ExpressionParser::product);
}

Expression ExpressionParser::product() {
    return binary({"*", "/", "//", "%", "@"}, &ExpressionParser::signed_power);
}

Expression ExpressionParser::signed_power() {
    return nested([&] { return at("-") || at("+") ? with_sign() : power(); });
}

Expression ExpressionParser::with_sign() {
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

Expression ExpressionParser::power() {
    Expression base = indexed(primary());
    if (!at("**")) {
        return base;
    }
    Name symbol{"pow", advance().span};
    return node(Kind::call, std::move(symbol), list_of(std::move(base), signed_power()));
}

Expression ExpressionParser::indexed(Expression value) {
    while (at("[")) {
        Name bracket = advance();
        std::vector<Expression> entries = list_of(std::move(value));
        items("]", [&] { entries.push_back(index_entry()); });
        value = node(Kind::index, std::move(bracket), std::move(entries));
    }
    return value;
}

Expression ExpressionParser::index_entry() {
    if (at("...")) {
        return {Kind::ellipsis, advance()};
    }
    const Name place{"", peek().span};
    std::vector<Expression> parts;
    do {
        const bool omitted = at(":") || at(",") || at("]");
        parts.push_back(omitted ? Expression{Kind::omitted, place} : expression());
    } while (parts.size() < 3 && take(":"));
    if (parts.size() == 1) {
        return std::move(parts[0]);
    }
    parts.resize(3, {Kind::omitted, place});
    return node(Kind::slice, place, std::move(parts));
}

Expression ExpressionParser::primary() {
    if (at(Token::Kind::number) || at("inf")) {
        const double number = at("inf") ? HUGE_VAL : peek().number;
        return {Kind::number, advance(), number};
    }
    if (at("[")) {
        Name bracket = advance();
        std::vector<Expression> entries;
        items("]", [&] { entries.push_back(entries.empty() ? with_clauses() : expression()); });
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

Keyword ExpressionParser::clause() {
    if (at("if")) {
        return {{"", advance().span}, expression()};
    }
    expect("for", "and a variable");
    Name variable = name("a variable");
    has_bound_not_ = has_bound_not_ || variable.text == "not";
    expect("in", "and a range");
    return {std::move(variable), expression()};
}

Expression ExpressionParser::with_clauses() {
    Expression value = expression();
    if (!at("for")) {
        return value;
    }
    Expression result = node(Kind::comprehension, {"for", peek().span}, list_of(std::move(value)));
    while (at("for") || at("if")) {
        if (std::ssize(result.keywords) == kMaxClauses) {
            source_.fail(peek().span, "the limit is {} clauses", kMaxClauses);
        }
        result.keywords.push_back(clause());
    }
    return result;
}

Expression ExpressionParser::call(Name callee, std::vector<Expression> operands) {
    std::vector<Keyword> keywords;
    if (take("(")) {
        items(")", [&] {
            if (at(Token::Kind::name) && at("=", 1)) {
                Name key = advance();
                advance();
                keywords.push_back({std::move(key), expression()});
            } else if (keywords.empty()) {
                operands.push_back(with_clauses());
            } else {
                expected("NAME=VALUE after a named argument");
            }
        });
    }
    Expression result = node(Kind::call, std::move(callee), std::move(operands));
    result.keywords = std::move(keywords);
    return result;
}

std::vector<Expression> parse_chain(const Source &source) {
    return ExpressionParser(source, 0).chain();
}

} // namespace sylvite::language
