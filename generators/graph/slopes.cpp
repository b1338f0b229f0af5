// Schedule records of version 1 know nodes by their numbers, so the order in which this file adds
// nodes matters. No call here has two arguments that add nodes, since C++ leaves their order open.
#include "generators/graph/slopes.h"

#include "runtime/base/error.h"

#include <numbers>

namespace sylvite::language {

int Slopes::times(int dy, int factor) {
    // A mask such as (x > 0) is finite, and its zeros in turn discard whatever dy is.
    if (is_made_of_integers(factor)) {
        return of(Function::multiply_no_nan, {factor, dy});
    }
    return of(is_ordinary(factor) ? Function::multiply : Function::multiply_no_nan, {dy, factor});
}

int Slopes::over(int dy, int divisor) {
    return of(is_ordinary(divisor) ? Function::divide : Function::divide_no_nan, {dy, divisor});
}

int Slopes::share(Function function, const std::vector<int> &operands, int y, size_t i, int dy) {
    using enum Function;
    const int a = operands.front();
    const int b = operands.back();
    const auto where = [&](int condition, bool holds, int value) {
        const int zero = number(0);
        return of(select, {condition, holds ? value : zero, holds ? zero : value});
    };
    const auto unless_zero = [&](int tested, int value) {
        return where(of(equal, {tested, number(0)}), false, value);
    };
    switch (function) {
    case add:
    case cast: // Between floats, both conversions keep the value.
    case rescale:
        return dy;
    case subtract:
        return i == 0 ? dy : of(negate, {dy});
    case negate:
        return of(negate, {dy});
    case multiply:
        return times(dy, i == 0 ? b : a);
    case divide:
        return over(i == 0 ? dy : of(negate, {times(dy, y)}), b);
    case remainder:
        return i == 0 ? dy : of(negate, {times(dy, of(floor_divide, {a, b}))});
    case pow: {
        // The slopes are b * a ** (b - 1) and y * log(a). A literal exponent stays one, so that
        // small whole powers remain products.
        const int scaled = times(dy, i == 0 ? b : y);
        const std::optional<double> exponent = literal(b);
        const int factor =
            i == 0 ? of(pow, {a, exponent ? number(*exponent - 1) : of(subtract, {b, number(1)})})
                   : of(log, {a});
        return unless_zero(i == 0 ? b : a, times(scaled, factor));
    }
    case abs:
        return unless_zero(a, of(select, {of(less, {a, number(0)}), of(negate, {dy}), dy}));
    case sqrt:
        return over(dy, of(add, {y, y}));
    case cbrt:
        return over(dy, of(multiply, {of(multiply, {y, y}), number(3)}));
    case hypot:
        return unless_zero(y, times(dy, of(divide, {i == 0 ? a : b, y})));
    case exp:
        return times(dy, y);
    case log:
        return over(dy, a);
    case log2:
        return over(dy, of(multiply, {a, number(std::numbers::ln2)}));
    case sin:
        return times(dy, of(cos, {a}));
    case cos:
        return of(negate, {times(dy, of(sin, {a}))});
    case atan2: {
        const int square = of(add, {of(multiply, {a, a}), of(multiply, {b, b})});
        return unless_zero(square, over(times(dy, i == 0 ? b : of(negate, {a})), square));
    }
    case tanh:
        return times(dy, of(subtract, {number(1), of(multiply, {y, y})}));
    case sigmoid:
        return times(dy, of(multiply, {y, of(subtract, {number(1), y})}));
    case min: // At a tie, the first operand gets it all.
        return where(of(less, {b, a}), i == 1, dy);
    case max:
        return where(of(less, {a, b}), i == 1, dy);
    case select:
        return where(a, i == 1, dy);
    case multiply_no_nan: // Only a gradient has these two.
    case divide_no_nan:
        refuse("a gradient has no gradient");
    case floor_divide: // No change passes through these.
    case floor:
    case ceil:
    case round:
    case less:
    case less_equal:
    case equal:
    case not_equal:
    case detach:
        break;
    }
    fail_unhandled();
}

} // namespace sylvite::language
