// A word such as `def` or `for` starts its statement only where it could not be a value's name.
#include "generators/syntax/expression_parser.h"

namespace sylvite::language {
namespace {

class StatementParser : public ExpressionParser {
public:
    using ExpressionParser::ExpressionParser;

    std::vector<Statement> statements(bool is_block) {
        std::vector<Statement> found;
        while (is_block ? !take("}") : !at(Token::Kind::end)) {
            if (at(Token::Kind::end)) {
                expected("'}' to close the block");
            }
            found.push_back(statement());
            note_names(found.back());
            if (!take(Token::Kind::line_end) && !at(Token::Kind::end) && !(is_block && at("}"))) {
                expected("the end of the line");
            }
        }
        return found;
    }

private:
    using Form = Statement::Kind;

    void note_names(const Statement &statement) {
        const auto is_not = [](const auto &named) { return named.name.text == "not"; };
        has_bound_not_ = has_bound_not_ ||
                         std::ranges::count(statement.names, "not", &Name::text) > 0 ||
                         std::ranges::any_of(statement.sizes, is_not) ||
                         std::ranges::any_of(statement.keywords, is_not);
    }

    Statement statement() {
        const bool is_named = at("=", 1) || at(",", 1) || at("+=", 1);
        if (at("if") && !is_named) {
            return branch();
        }
        if (at("return") && !is_named) {
            return {.kind = Form::result, .names = {advance()}, .value = results()};
        }
        if (at("import") && (at(Token::Kind::name, 1) || at(Token::Kind::file_name, 1))) {
            advance();
            return {Form::import, {advance()}};
        }
        if (at("while") && !is_named && !at("[", 1)) {
            source_.fail(peek().span,
                         "the language has no while: a for runs over a constant range");
        }
        if (!at(Token::Kind::name) || !at(Token::Kind::name, 1)) {
            return assignment(false);
        }
        if (at("for")) {
            Keyword head = clause();
            return {.kind = Form::loop,
                    .names = {head.name},
                    .value = std::move(head.value),
                    .body = block()};
        }
        const Name word = advance();
        if (word.text == "input" || word.text == "param") {
            return declaration(word.text == "input");
        }
        if (word.text == "def") {
            return function();
        }
        if (word.text == "layout") {
            return {Form::layout, {advance()}};
        }
        if (word.text == "const") {
            Statement result{Form::constant, names()};
            expect("=", "and a value");
            result.value = results();
            return result;
        }
        if (word.text != "output") {
            const std::vector<std::string_view> words{"input",  "param", "output", "const",
                                                      "def",    "for",   "if",     "return",
                                                      "import", "layout"};
            source_.fail(word.span, "a line starts with {} or NAME ={}", join(words),
                         suggestion(word.text, words));
        }
        return assignment(true);
    }

    std::vector<Name> names() {
        std::vector<Name> found;
        do {
            found.push_back(name("a name"));
        } while (take(","));
        return found;
    }

    Statement assignment(bool is_output) {
        Statement result{Form::assignment, names(), is_output};
        if (result.names.size() == 1 && take("[")) {
            return definition(std::move(result));
        }
        if (result.names.size() == 1 && at("+=")) {
            std::vector<Expression> operands{{Expression::Kind::name, result.names[0]}};
            const Name plus{"+", advance().span};
            operands.push_back(expression());
            result.value = node(Expression::Kind::call, plus, std::move(operands));
        } else if (!is_output || at("=")) {
            expect("=", "and a value");
            take(Token::Kind::line_end);
            result.value = results();
        }
        return result;
    }

    Statement definition(Statement result) {
        items("]", [&] {
            Name index = name("an index and its extent, as in y: h");
            expect(":", "and the index's extent, as in y: h");
            result.keywords.push_back({std::move(index), expression()});
        });
        note_names(result);
        if (at("+=")) {
            result.kind = Form::scatter;
            result.value = deposits();
            return result;
        }
        expect("=", "or '+=', and a value");
        take(Token::Kind::line_end);
        result.kind = Form::definition;
        result.value = expression();
        return result;
    }

    Expression deposits() {
        const Name sign = advance();
        std::vector<Expression> parts{expression()};
        take_break_before("at");
        expect("at", "and the target, as in at [grey[y, x]]");
        expect("[", "and the target's indices");
        items("]", [&] { parts.push_back(expression()); });
        Expression result = node(Expression::Kind::comprehension, sign,
                                 {node(Expression::Kind::results, sign, std::move(parts))});
        while (take_break_before("for") || take_break_before("if")) {
            if (std::ssize(result.keywords) == kMaxClauses) {
                source_.fail(peek().span, "the limit is {} clauses", kMaxClauses);
            }
            result.keywords.push_back(clause());
        }
        return result;
    }

    // Says whether `word` goes on with this statement, on this line or on the next. There it might
    // also start a statement of its own, which has a block or is a value's name.
    bool take_break_before(std::string_view word) {
        if (!at(Token::Kind::line_end) || !at(word, 1) || at("=", 2) || at(",", 2)) {
            return at(word);
        }
        size_t ahead = 2;
        while (!at(Token::Kind::line_end, ahead) && !at(Token::Kind::end, ahead) &&
               !at("{", ahead)) {
            ++ahead;
        }
        return !at("{", ahead) && !at("{", ahead + 1) && take(Token::Kind::line_end);
    }

    Statement declaration(bool is_input) {
        Statement result{is_input ? Form::input : Form::param, {advance()}};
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

    Statement function() {
        Statement result{Form::function, {advance()}};
        expect("(", "and the parameters");
        items(")", [&] {
            const Name parameter = name("a parameter's name");
            result.keywords.push_back(
                {parameter,
                 take("=") ? expression() : Expression{Expression::Kind::omitted, parameter}});
        });
        note_names(result);
        if (at("=")) {
            const Name sign = advance();
            take(Token::Kind::line_end);
            result.body.push_back({.kind = Form::result, .names = {sign}, .value = results()});
        } else {
            result.body = block();
        }
        return result;
    }

    Statement branch() {
        Statement result{
            .kind = Form::branch, .names = {advance()}, .value = expression(), .body = block()};
        if (at(Token::Kind::line_end) && at("else", 1) && !at("=", 2) && !at(",", 2)) {
            advance();
        }
        if (take("else")) {
            result.otherwise = at("if") ? nested([&] { return std::vector{branch()}; }) : block();
        }
        return result;
    }

    std::vector<Statement> block() {
        if (at(Token::Kind::line_end) && at("{", 1)) {
            advance();
        }
        expect("{", "to open a block");
        take(Token::Kind::line_end);
        return nested([&] { return statements(true); });
    }
};

} // namespace

std::vector<Statement> parse_pipeline(const Source &source, size_t file) {
    return StatementParser(source, file).statements(false);
}

} // namespace sylvite::language
