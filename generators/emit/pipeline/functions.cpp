#include "generators/emit/pipeline/functions.h"

#include "generators/algorithms/border.h"
#include "generators/algorithms/convert.h"
#include "generators/algorithms/elementary.h"
#include "generators/algorithms/halves.h"
#include "generators/emit/signature.h"

namespace sylvite::aot {
namespace {

using namespace algorithm; // NOLINT(google-build-using-namespace): it has all of the arithmetic.
using language::Function;

bool is_negative_zero(double value) {
    return value == 0 && std::signbit(value);
}

Expr conversion(const FunctionUse &use, const Halide::Target &target) {
    Expr value = use.operands[0];
    if (use.from == use.to) {
        return value;
    }
    const auto format_of = [&](ElementType half) {
        return HalfFormat{ir::make_bool(half == ElementType::bf16), converts_f16(target)};
    };
    if (is_half(use.from)) {
        value = format_of(use.from).widened(value);
    }
    if (use.from == ElementType::f64 && is_half(use.to)) {
        value = rounded_to_odd(value);
    }
    const Type type = is_half(use.to) ? Halide::Float(32) : held_type(use.to);
    value = use.function == Function::rescale ? convert(value, type, ir::const_true())
                                              : to_type(type, value);
    return is_half(use.to) ? format_of(use.to).narrowed(value) : value;
}

} // namespace

Type held_type(ElementType type) {
    return halide_type(is_half(type) ? bits_type(type) : type);
}

Expr number(Type type, double value) {
    // Halide takes the two zeros for one literal, and would use either in place of the other.
    if (type.is_float() && is_negative_zero(value)) {
        return negated(constant(type, 0));
    }
    return type.is_float()   ? constant(type, value)
           : value >= 0x1p63 ? type.max()
                             : ir::make_const(type, static_cast<int64_t>(value));
}

Expr number(ElementType type, double value) {
    return is_half(type) ? ir::make_const(held_type(type), encode(value, type).value_or(0))
                         : number(held_type(type), value);
}

Expr entry_of(const std::vector<double> &values, const Expr &index, Type type) {
    const int count = static_cast<int>(values.size());
    if (const auto known = literal(clamp_within(index, std::max(count, 1))); known) {
        return number(type, count > 0 ? values.at(*known) : 0);
    }
    // A few fold away when the channels are unrolled, but Halide's choice between literals keeps
    // neither the sign of a zero nor what is not finite.
    const auto is_special = [](double value) {
        return is_negative_zero(value) || !std::isfinite(value);
    };
    if (count <= 4 && std::ranges::none_of(values, is_special)) {
        std::vector<Expr> choices;
        std::ranges::transform(values, std::back_inserter(choices),
                               [&](double value) { return number(type, value); });
        return mux(index, choices);
    }
    const auto listed = [&]<typename Entry>(Entry /*sample*/) {
        Halide::Buffer<Entry> list(count);
        std::ranges::transform(values, list.data(),
                               [](double value) { return static_cast<Entry>(value); });
        return cast(type, list(clamp_within(index, count)));
    };
    return type.bits() == 64 ? listed(double{})
           : type.is_float() ? listed(float{})
                             : listed(int32_t{});
}

Expr compared(Function function, const Expr &a, const Expr &b) {
    if (function == Function::less_equal) {
        // On x86, Halide's <= is true of NaN.
        return a.type().is_float() ? is_less(a, b) || is_equal(a, b) : a <= b;
    }
    return function == Function::less    ? is_less(a, b)
           : function == Function::equal ? is_equal(a, b)
                                         : !is_equal(a, b);
}

Expr applied(const FunctionUse &use, const Halide::Target &target) {
    using ir::Call;
    const Expr &a = use.operands.front();
    const Expr &b = use.operands.back();
    const bool has_whole_divisor = use.literal && *use.literal == std::trunc(*use.literal);
    // CUDA's library would take f64 to reduce a large f32 angle.
    const bool has_own_sine = a.type().bits() == 64;
    switch (use.function) {
    case Function::add:
        return exactly(Call::strict_add, a, b);
    case Function::subtract:
        return exactly(Call::strict_sub, a, b);
    case Function::multiply:
        return exactly(Call::strict_mul, a, b);
    case Function::divide:
        return quotient(a, b);
    case Function::multiply_no_nan:
        return multiply_no_nan(a, b);
    case Function::divide_no_nan:
        return divide_no_nan(a, b);
    case Function::floor_divide:
        return floored_division(a, b, has_whole_divisor).quotient;
    case Function::remainder:
        return floored_division(a, b, has_whole_divisor).remainder;
    case Function::pow:
        return use.literal ? power_of(a, *use.literal) : power_of(a, b);
    case Function::negate:
        return negated(a);
    case Function::abs:
        return magnitude_of(a);
    case Function::floor:
        return floor(a);
    case Function::ceil:
        return ceil(a);
    case Function::round:
        return round(a);
    case Function::sqrt:
        return sqrt(a);
    case Function::cbrt:
        return signed_cube_root(a);
    case Function::hypot:
        return hypotenuse(a, b);
    case Function::exp:
        return exp_of(a);
    case Function::log:
        return log_of(a);
    case Function::log2:
        return log2_of(a);
    case Function::sin:
        return has_own_sine ? sin(a) : turned_sine(a, 0, !target.has_gpu_feature());
    case Function::cos:
        return has_own_sine ? cos(a) : turned_sine(a, 1, !target.has_gpu_feature());
    case Function::atan2:
        return angle_of(a, b);
    case Function::tanh:
        return tanh_of(a);
    case Function::sigmoid:
        return sigmoid_of(a);
    case Function::min:
        return lesser_of(a, b);
    case Function::max:
        return greater_of(a, b);
    case Function::less:
    case Function::less_equal:
    case Function::equal:
    case Function::not_equal:
        return select(compared(use.function, a, b), cast<uint8_t>(1), cast<uint8_t>(0));
    case Function::select:
        return choose(is_equal(a, constant(a.type(), 0)), b, use.operands[1]);
    case Function::detach:
        return a;
    case Function::cast:
    case Function::rescale:
        return conversion(use, target);
    }
    language::fail_unhandled();
}

} // namespace sylvite::aot
