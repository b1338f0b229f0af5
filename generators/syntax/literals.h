// Expressions whose values are known from the text alone.
#pragma once

#include "generators/graph/graph.h"
#include "generators/syntax/syntax.h"

namespace sylvite::language {

// A built-in function or an operator's symbol, and how many operands it takes.
struct Builtin {
    std::string_view name;
    Function function;
    size_t operands;
    bool is_swapped = false; // a > b is b < a.
};

std::span<const Builtin> builtins();
// The one that takes `operands` where several have the name. Null if none has.
const Builtin *find_builtin(std::string_view name, size_t operands);

// A number, or arithmetic on numbers, such as 1 / 255.
std::optional<double> literal_number(const Expression &written);

struct LiteralArray {
    std::vector<int64_t> shape;
    std::vector<double> values; // In C order.
};

// A number, or lists of them nested evenly.
std::optional<LiteralArray> literal_array(const Expression &written);

} // namespace sylvite::language
