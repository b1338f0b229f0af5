#include "generators/graph/functions.h"

#include <cmath>
#include <stdexcept>

namespace sylvite::language {
namespace {

double floored_remainder(double a, double b) {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

FunctionTraits comparison(std::string_view name) {
    return {.name = name, .typing = Typing::comparison, .keeps_integers = true, .has_slope = false};
}

} // namespace

FunctionTraits traits_of(Function function) {
    switch (function) {
    case Function::add:
        return {.name = "add", .keeps_integers = true};
    case Function::subtract:
        return {.name = "subtract", .keeps_integers = true};
    case Function::multiply:
        return {.name = "multiply", .keeps_integers = true};
    case Function::divide:
        return {.name = "divide"};
    case Function::multiply_no_nan:
        return {.name = "multiply_no_nan"};
    case Function::divide_no_nan:
        return {.name = "divide_no_nan"};
    case Function::floor_divide:
        return {.name = "floor_divide", .keeps_integers = true, .has_slope = false};
    case Function::remainder:
        return {.name = "remainder", .keeps_integers = true};
    case Function::pow:
        return {.name = "pow"};
    case Function::negate:
        return {.name = "negate", .keeps_integers = true};
    case Function::abs:
        return {.name = "abs", .keeps_integers = true};
    case Function::floor:
        return {.name = "floor", .keeps_integers = true, .has_slope = false};
    case Function::ceil:
        return {.name = "ceil", .keeps_integers = true, .has_slope = false};
    case Function::round:
        return {.name = "round", .keeps_integers = true, .has_slope = false};
    case Function::sqrt:
        return {.name = "sqrt"};
    case Function::cbrt:
        return {.name = "cbrt"};
    case Function::hypot:
        return {.name = "hypot"};
    case Function::exp:
        return {.name = "exp"};
    case Function::log:
        return {.name = "log"};
    case Function::log2:
        return {.name = "log2"};
    case Function::sin:
        return {.name = "sin"};
    case Function::cos:
        return {.name = "cos"};
    case Function::atan2:
        return {.name = "atan2"};
    case Function::tanh:
        return {.name = "tanh"};
    case Function::sigmoid:
        return {.name = "sigmoid"};
    case Function::min:
        return {.name = "min", .typing = Typing::common, .keeps_integers = true};
    case Function::max:
        return {.name = "max", .typing = Typing::common, .keeps_integers = true};
    case Function::less:
        return comparison("less");
    case Function::less_equal:
        return comparison("less_equal");
    case Function::equal:
        return comparison("equal");
    case Function::not_equal:
        return comparison("not_equal");
    case Function::select:
        return {.name = "select", .typing = Typing::common, .keeps_integers = true};
    case Function::detach:
        return {
            .name = "detach", .typing = Typing::common, .keeps_integers = true, .has_slope = false};
    case Function::cast:
        return {.name = "cast", .typing = Typing::conversion};
    case Function::rescale:
        return {.name = "rescale", .typing = Typing::conversion};
    }
    fail_unhandled();
}

double evaluate(Function function, std::span<const double> operands) {
    const double a = operands.front();
    const double b = operands.back();
    switch (function) {
    case Function::add:
        return a + b;
    case Function::subtract:
        return a - b;
    case Function::multiply:
        return a * b;
    case Function::divide:
        return a / b;
    case Function::multiply_no_nan:
        return a == 0 ? a : a * b;
    case Function::divide_no_nan:
        return a == 0 ? a : a / b;
    case Function::floor_divide:
        return b == 0 ? a / b : std::nearbyint((a - floored_remainder(a, b)) / b);
    case Function::remainder:
        return floored_remainder(a, b);
    case Function::pow:
        return std::pow(a, b);
    case Function::negate:
        return -a;
    case Function::abs:
        return std::abs(a);
    case Function::floor:
        return std::floor(a);
    case Function::ceil:
        return std::ceil(a);
    case Function::round:
        return std::nearbyint(a);
    case Function::sqrt:
        return std::sqrt(a);
    case Function::cbrt:
        return std::cbrt(a);
    case Function::hypot:
        return std::hypot(a, b);
    case Function::exp:
        return std::exp(a);
    case Function::log:
        return std::log(a);
    case Function::log2:
        return std::log2(a);
    case Function::sin:
        return std::sin(a);
    case Function::cos:
        return std::cos(a);
    case Function::atan2:
        return std::atan2(a, b);
    case Function::tanh:
        return std::tanh(a);
    case Function::sigmoid:
        return 1 / (1 + std::exp(-a));
    case Function::min:
        return a < b || std::isnan(a) ? a : b;
    case Function::max:
        return b < a || std::isnan(a) ? a : b;
    case Function::less:
        return a < b ? 1 : 0;
    case Function::less_equal:
        return a <= b ? 1 : 0;
    case Function::equal:
        return a == b ? 1 : 0;
    case Function::not_equal:
        return a != b ? 1 : 0;
    case Function::select:
        return a == 0 ? b : operands[1];
    case Function::detach:
    case Function::cast:
    case Function::rescale:
        return a;
    }
    fail_unhandled();
}

void fail_unhandled() {
    throw std::logic_error("a node of the graph is not handled");
}

} // namespace sylvite::language
