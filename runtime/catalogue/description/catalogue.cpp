// These name every operator, so they are kept apart from what a single call needs.
#include "runtime/catalogue/description/operator.h"

namespace sylvite {

std::span<const Operator *const> every_operator() {
    static const std::array operators{
#define SYLVITE_OPERATOR(name) &describe::name(),
#define SYLVITE_INTERNAL_OPERATOR(name) SYLVITE_OPERATOR(name)
#include "runtime/catalogue/operators.def"
#undef SYLVITE_INTERNAL_OPERATOR
#undef SYLVITE_OPERATOR
    };
    return operators;
}

std::span<const Operator *const> catalogue() {
    static const std::array operators{
#define SYLVITE_OPERATOR(name) &describe::name(),
#define SYLVITE_INTERNAL_OPERATOR(name)
#include "runtime/catalogue/operators.def"
#undef SYLVITE_INTERNAL_OPERATOR
#undef SYLVITE_OPERATOR
    };
    return operators;
}

const Operator *find_operator(std::string_view name) {
    const auto operators = catalogue();
    const auto found = std::ranges::find(operators, name, &Operator::name);
    return found != operators.end() ? *found : nullptr;
}

} // namespace sylvite
