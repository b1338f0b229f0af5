#include "generators/syntax/literals.h"

#include "generators/graph/arithmetic.h"

namespace sylvite::language {

std::span<const Builtin> builtins() {
    using enum Function;
    static constexpr auto kBuiltins = std::to_array<Builtin>(
        {{"+", add, 2},         {"-", subtract, 2},    {"-", negate, 1},
         {"*", multiply, 2},    {"/", divide, 2},      {"<", less, 2},
         {">", less, 2, true},  {"<=", less_equal, 2}, {">=", less_equal, 2, true},
         {"==", equal, 2},      {"!=", not_equal, 2},  {"//", floor_divide, 2},
         {"%", remainder, 2},   {"floor", floor, 1},   {"ceil", ceil, 1},
         {"round", round, 1},   {"cbrt", cbrt, 1},     {"hypot", hypot, 2},
         {"log2", log2, 1},     {"sin", sin, 1},       {"cos", cos, 1},
         {"atan2", atan2, 2},   {"tanh", tanh, 1},     {"sigmoid", sigmoid, 1},
         {"detach", detach, 1}, {"pow", pow, 2},       {"abs", abs, 1},
         {"sqrt", sqrt, 1},     {"exp", exp, 1},       {"log", log, 1},
         {"min", min, 2},       {"max", max, 2},       {"select", select, 3}});
    return kBuiltins;
}

const Builtin *find_builtin(std::string_view name, size_t operands) {
    const Builtin *found = nullptr;
    for (const Builtin &builtin : builtins()) {
        if (builtin.name == name && (found == nullptr || builtin.operands == operands)) {
            found = &builtin;
        }
    }
    return found;
}

std::optional<double> literal_number(const Expression &written) {
    if (written.kind == Expression::Kind::number) {
        return written.number;
    }
    const Builtin *builtin = find_builtin(written.name.text, written.operands.size());
    if (written.kind != Expression::Kind::call || builtin == nullptr ||
        builtin->operands != written.operands.size() || !written.keywords.empty()) {
        return std::nullopt;
    }
    const std::optional<double> a = literal_number(written.operands.front());
    const std::optional<double> b = builtin->operands > 1 ? literal_number(written.operands[1]) : a;
    return a && b ? apply_to_literals(builtin->function, *a, *b) : std::nullopt;
}

std::optional<LiteralArray> literal_array(const Expression &written) {
    if (written.kind != Expression::Kind::list) {
        const std::optional<double> number = literal_number(written);
        return number ? std::optional(LiteralArray{{}, {*number}}) : std::nullopt;
    }
    LiteralArray array;
    for (const Expression &entry : written.operands) {
        const std::optional<LiteralArray> part = literal_array(entry);
        if (!part || (!array.values.empty() && part->shape != array.shape)) {
            return std::nullopt;
        }
        array.shape = part->shape;
        array.values.insert(array.values.end(), part->values.begin(), part->values.end());
    }
    array.shape.insert(array.shape.begin(), std::ssize(written.operands));
    return array.values.empty() ? std::nullopt : std::optional(array);
}

} // namespace sylvite::language
