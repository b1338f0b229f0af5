#include "generators/graph/graph.h"

namespace sylvite::language {

Typing typing_of(Function function) {
    switch (function) {
    case Function::add:
    case Function::subtract:
    case Function::multiply:
    case Function::divide:
    case Function::multiply_no_nan:
    case Function::divide_no_nan:
    case Function::pow:
    case Function::negate:
    case Function::abs:
    case Function::sqrt:
    case Function::exp:
    case Function::log:
        return Typing::real;
    case Function::min:
    case Function::max:
    case Function::select:
        return Typing::common;
    case Function::less:
    case Function::less_equal:
    case Function::equal:
    case Function::not_equal:
        return Typing::comparison;
    case Function::cast:
    case Function::rescale:
        return Typing::conversion;
    }
    fail_unhandled();
}

std::string_view name_of(Function function) {
    switch (function) {
    case Function::add:
        return "add";
    case Function::subtract:
        return "subtract";
    case Function::multiply:
        return "multiply";
    case Function::divide:
        return "divide";
    case Function::multiply_no_nan:
        return "multiply_no_nan";
    case Function::divide_no_nan:
        return "divide_no_nan";
    case Function::pow:
        return "pow";
    case Function::negate:
        return "negate";
    case Function::abs:
        return "abs";
    case Function::sqrt:
        return "sqrt";
    case Function::exp:
        return "exp";
    case Function::log:
        return "log";
    case Function::min:
        return "min";
    case Function::max:
        return "max";
    case Function::less:
        return "less";
    case Function::less_equal:
        return "less_equal";
    case Function::equal:
        return "equal";
    case Function::not_equal:
        return "not_equal";
    case Function::select:
        return "select";
    case Function::cast:
        return "cast";
    case Function::rescale:
        return "rescale";
    }
    fail_unhandled();
}

void fail_unhandled() {
    throw std::logic_error("a node of the graph is not handled");
}

std::vector<bool> Graph::output_mask() const {
    std::vector<bool> mask(nodes.size());
    for (const Port &output : ports_of(PlanValue::Kind::output)) {
        mask[output.node] = true;
    }
    return mask;
}

} // namespace sylvite::language
