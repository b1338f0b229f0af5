#include "schedules/rewriting/idioms.h"

#include "generators/algorithms/arithmetic.h"

namespace sylvite::rewriting {
namespace {

struct Spelling {
    Idiom::Kind kind;
    Expr pattern; // Its variables a, b and c stand for the operands.
};

// The patterns come from the algorithms' own functions, and so cannot fall out of step with them.
// Where two match, the earlier is meant.
std::vector<Spelling> all_spellings() {
    using enum Idiom::Kind;
    using ir::Call;
    std::vector<Spelling> all;
    for (const Type type : {Halide::Float(32), Halide::Float(64)}) {
        const auto operand = [&](const char *name) { return ir::Variable::make(type, name); };
        const Expr a = operand("a");
        const Expr b = operand("b");
        const Expr condition = ir::Variable::make(Halide::Bool(), "a");
        all.insert(all.end(), {{divide, quotient(a, b)},
                               {add, exactly(Call::strict_add, a, b)},
                               {subtract, exactly(Call::strict_sub, a, b)},
                               {multiply, exactly(Call::strict_mul, a, b)},
                               {divide, exactly(Call::strict_div, a, b)},
                               {add, a + b},
                               {subtract, a - b},
                               {multiply, a * b},
                               {divide, a / b},
                               {lesser, lesser_of(a, b)},
                               {greater, greater_of(a, b)},
                               {lesser, min(a, b)},
                               {greater, max(a, b)},
                               {magnitude, magnitude_of(a)},
                               {less, is_less(a, b)},
                               {equal, is_equal(a, b)},
                               {is_not_number, algorithm::is_not_number(a)},
                               {choice, choose(condition, b, operand("c"))}});
    }
    const Expr real = ir::Variable::make(Halide::Float(32), "a");
    for (const Type type : {Halide::UInt(8), Halide::Int(8), Halide::UInt(16), Halide::Int(16)}) {
        all.insert(all.end(), {{rounding, to_type(type, real)}, {rounding, rounded(type, real)}});
    }
    return all;
}

} // namespace

Idiom idiom_of(const Expr &value) {
    if (const auto *choice = value.as<ir::Select>()) {
        return {Idiom::Kind::choice, {choice->condition, choice->true_value, choice->false_value}};
    }
    if (const ir::Call *call = ir::Call::as_intrinsic(value, {ir::Call::mux, ir::Call::likely})) {
        return {call->args.size() > 1 ? Idiom::Kind::choice : Idiom::Kind::hint, call->args};
    }
    static const std::vector<Spelling> spellings = all_spellings();
    for (const auto &[kind, pattern] : spellings) {
        std::map<std::string, Expr> operands;
        if (pattern.node_type() == value.node_type() && pattern.type() == value.type() &&
            ir::expr_match(pattern, value, operands)) {
            Idiom idiom{kind};
            for (const auto &[name, operand] : operands) {
                idiom.operands.push_back(operand);
            }
            return idiom;
        }
    }
    return {};
}

Expr chosen(const Expr &selector, const std::vector<Expr> &values) {
    return selector.type().is_bool() ? select(selector, values[0], values[1])
                                     : mux(selector, values);
}

} // namespace sylvite::rewriting
