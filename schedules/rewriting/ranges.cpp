#include "schedules/rewriting/ranges.h"

#include "schedules/rewriting/definitions.h"

namespace sylvite::rewriting {
namespace {

std::optional<double> number_of(const Expr &value) {
    if (const auto whole = ir::as_const_int(value)) {
        return static_cast<double>(*whole);
    }
    if (const auto whole = ir::as_const_uint(value)) {
        return static_cast<double>(*whole);
    }
    return ir::as_const_float(value);
}

// Widens the range of an exact result by what rounding may do, which never changes a sign.
Range as_rounded(const Range &exact) {
    constexpr double kSlack = 0x1p-22;
    constexpr double kLeastNormal = 0x1p-125;
    const auto lowered = [](double bound) {
        return bound > 0 && bound < kLeastNormal
                   ? 0
                   : bound - std::max(std::abs(bound) * kSlack, bound < 0 ? kLeastNormal : 0);
    };
    return {lowered(exact.low), -lowered(-exact.high)};
}

} // namespace

std::optional<Range> Ranges::of(const Expr &value) {
    if (const auto known = nodes_.find(value); known != nodes_.end()) {
        return known->second;
    }
    const Type type = value.type();
    std::optional<Range> range;
    if (const auto number = number_of(value)) {
        range = {*number, *number};
    } else if (const Idiom idiom = idiom_of(value); idiom.kind == Idiom::Kind::choice) {
        range = of_any({idiom.operands.begin() + 1, idiom.operands.end()});
    } else if (type.is_float()) {
        range = of_float(value);
    } else {
        range = of_integer(value);
    }
    constexpr double kLargest = 1e36;
    return nodes_[value] = range && Range{-kLargest, kLargest}.holds(*range) ? range : std::nullopt;
}

std::optional<Range> Ranges::of_any(const std::vector<Expr> &values) {
    std::optional<Range> all = of(values[0]);
    for (const Expr &value : values) {
        const std::optional<Range> one = of(value);
        all = all && one ? std::optional(all->with(*one)) : std::nullopt;
    }
    return all;
}

std::optional<Range> Ranges::of_func(const ir::Function &function) {
    if (!funcs_.contains(function.name())) {
        const bool is_plain =
            function.has_pure_definition() && function.outputs() == 1 && !is_reduction(function);
        const std::optional<Range> range = is_plain ? of_any(values_of(function)) : std::nullopt;
        funcs_[function.name()] = range;
    }
    return funcs_[function.name()];
}

// Only a limit tells anything of an integer, since its arithmetic may wrap.
Range Ranges::of_integer(const Expr &value) {
    const Type type = value.type();
    const Range held{number_of(type.min()).value_or(NAN), number_of(type.max()).value_or(NAN)};
    const auto own = [&](const Expr &operand) { return of(operand).value_or(held); };
    std::optional<Range> range;
    if (const ir::Call *call = as_func_call(value); call != nullptr && type.bits() > 8) {
        range = of_func(ir::Function(call->func));
    } else if (const auto *least = value.as<ir::Min>()) {
        range = lesser_range(own(least->a), own(least->b));
    } else if (const auto *greatest = value.as<ir::Max>()) {
        range = greater_range(own(greatest->a), own(greatest->b));
    } else if (const auto *converted = value.as<ir::Cast>();
               converted != nullptr && !converted->value.type().is_float()) {
        range = of(converted->value);
    }
    return range && held.holds(*range) ? *range : held;
}

std::optional<Range> Ranges::of_float(const Expr &value) {
    if (const ir::Call *call = as_func_call(value)) {
        return of_func(ir::Function(call->func));
    }
    if (const auto *converted = value.as<ir::Cast>()) {
        const std::optional<Range> range = of(converted->value);
        return range && !value.type().can_represent(converted->value.type()) ? as_rounded(*range)
                                                                             : range;
    }
    if (const auto *call = value.as<ir::Call>(); call != nullptr && call->name == "sqrt_f32") {
        const std::optional<Range> square = of(call->args[0]);
        return square && square->low >= 0
                   ? std::optional(as_rounded({std::sqrt(square->low), std::sqrt(square->high)}))
                   : std::nullopt;
    }
    if (const auto *call = value.as<ir::Call>();
        call != nullptr && (call->name == "floor_f32" || call->name == "ceil_f32" ||
                            call->is_intrinsic(ir::Call::round))) {
        const std::optional<Range> range = of(call->args[0]);
        return range ? std::optional(Range{std::floor(range->low), std::ceil(range->high)})
                     : std::nullopt;
    }
    const Idiom idiom = idiom_of(value);
    if (idiom.operands.empty()) {
        return std::nullopt;
    }
    const std::optional<Range> a = of(idiom.operands.front());
    const std::optional<Range> b = of(idiom.operands.back());
    if (!a || !b) {
        return std::nullopt;
    }
    using enum Idiom::Kind;
    switch (idiom.kind) {
    case add:
        return as_rounded(*a + *b);
    case subtract:
        return as_rounded(*a + *b * -1);
    case multiply:
        return as_rounded(idiom.operands[0].same_as(idiom.operands[1]) ? a->folded() * a->folded()
                                                                       : *a * *b);
    case divide:
        return b->folded().low > 0
                   ? std::optional(as_rounded(*a * Range::spanning(1 / b->low, 1 / b->high)))
                   : std::nullopt;
    case lesser:
        return lesser_range(*a, *b);
    case greater:
        return greater_range(*a, *b);
    case magnitude:
        return a->folded();
    case hint:
        return a;
    case other:
    case less:
    case equal:
    case is_not_number:
    case choice:
    case rounding:
        break;
    }
    return std::nullopt;
}

} // namespace sylvite::rewriting
