// The rules for the types of terms. Those for floats are the rules of arithmetic.cpp. Integers have
// more: their arithmetic is exact, and has the type i64 whatever width a kernel then needs.
#include "generators/graph/arithmetic.h"
#include "generators/graph/terms.h"

namespace sylvite::language {
namespace {

using Strength = Term::Strength;

// An f32 holds every integer up to this.
constexpr double kExactInF32 = 0x1p24;

Strength strongest(const Terms &terms, std::span<const TermId> ids) {
    Strength most = Strength::literal;
    for (const TermId id : ids) {
        most = std::max(most, terms[id].strength);
    }
    return most;
}

// A sum of a few bytes is an i64 only in name. It goes on in f32, as it would if it were written
// out with plus signs.
bool needs_f64(const Term &term) {
    const bool is_cast = term.kind == Term::Kind::function && term.function == Function::cast;
    const bool is_small =
        term.type == ElementType::i64 && !is_cast && term.range.magnitude() <= kExactInF32;
    return !is_small && real_of(term.type) == ElementType::f64;
}

} // namespace

bool Terms::is_whole(TermId id) const {
    return is_integer(terms_[id].type) && terms_[id].strength == Strength::literal;
}

bool Terms::is_truth(TermId id) const {
    return is_integer(terms_[id].type) && terms_[id].range.is_within({0, 1});
}

ElementType Terms::real_type(std::span<const TermId> ids) const {
    const Strength deciding = strongest(*this, ids);
    const bool is_wide = std::ranges::any_of(ids, [&](TermId id) {
        return deciding != Strength::literal && terms_[id].strength == deciding &&
               needs_f64(terms_[id]);
    });
    return is_wide ? ElementType::f64 : ElementType::f32;
}

ElementType Terms::common_type(std::span<const TermId> ids, Arithmetic arithmetic) const {
    const Strength deciding = strongest(*this, ids);
    const ElementType type =
        terms_[*std::ranges::find(ids, deciding, [&](TermId id) { return terms_[id].strength; })]
            .type;
    const auto is_held = [&](TermId id) {
        const Term &term = terms_[id];
        const bool is_whole_number = term.kind == Term::Kind::number &&
                                     deciding != Strength::literal &&
                                     encode(term.number, type).has_value();
        return term.type == type || is_whole_number ||
               (is_whole(id) && term.range.is_within(language::range_of(type)));
    };
    if (is_integer(type) && std::ranges::all_of(ids, is_held)) {
        return type;
    }
    const bool are_integers = std::ranges::all_of(ids, [&](TermId id) {
        return arithmetic == Arithmetic::integers ? is_integer(terms_[id].type) : is_whole(id);
    });
    return are_integers ? ElementType::i64 : real_type(ids);
}

TermId Terms::coerced(TermId id, ElementType type) {
    Term term = terms_[id];
    if (term.type == type || (type == ElementType::i64 && is_integer(term.type))) {
        return id;
    }
    const bool is_literal = term.strength == Strength::literal;
    const bool is_constant = term.kind == Term::Kind::read && is_literal && !is_integer(type);
    if (is_constant || (term.kind == Term::Kind::number && is_literal &&
                        (!is_integer(type) || encode(term.number, type)))) {
        term.type = type;
        return make(term);
    }
    // What is made of literals and sizes takes f64 from the start, and is not rounded on the way.
    if (is_literal && type == ElementType::f64 && term.type == ElementType::f32) {
        if (!widened_.contains(id)) {
            const bool is_cast =
                term.kind == Term::Kind::function && term.function == Function::cast;
            for (TermId &operand : term.operands) {
                const bool is_float = terms_[operand].type == ElementType::f32;
                operand = is_float && !is_cast ? coerced(operand, type) : operand;
            }
            term.type = type;
            widened_[id] = make(term);
        }
        return widened_[id];
    }
    return make({.kind = Term::Kind::function,
                 .type = type,
                 .strength = term.strength,
                 .operands = {id},
                 .function = Function::cast});
}

TermId Terms::converted(TermId id, ElementType type, Function function) {
    const bool are_floats = !is_integer(terms_[id].type) && !is_integer(type);
    if (terms_[id].strength == Strength::literal && !is_integer(type) && !is_half(type)) {
        id = function == Function::cast || are_floats ? coerced(id, type) : id;
    }
    const Term &term = terms_[id];
    if (term.type == type && term.strength == Strength::tensor) {
        return id;
    }
    if (term.kind == Term::Kind::number && term.type == type) {
        return typed(term.number, type);
    }
    return make({.kind = Term::Kind::function,
                 .type = type,
                 .strength = Strength::tensor,
                 .operands = {id},
                 .function = are_floats || term.type == type ? Function::cast : function});
}

TermId Terms::settled(TermId id) {
    return converted(id, terms_[id].type);
}

TermId Terms::as_index(TermId real) {
    return make({.kind = Term::Kind::function,
                 .type = ElementType::i64,
                 .strength = terms_[real].strength,
                 .operands = {real},
                 .number = kFarthestIndex,
                 .function = Function::cast});
}

TermId Terms::apply(Function function, std::vector<TermId> operands, Arithmetic arithmetic) {
    const FunctionTraits traits = traits_of(function);
    const bool selects = function == Function::select;
    const std::span<TermId> values = std::span(operands).subspan(selects ? 1 : 0);
    const bool in_integers = arithmetic == Arithmetic::integers;
    const bool are_integers = std::ranges::all_of(values, [&](TermId id) {
        const bool compares = traits.typing == Typing::comparison;
        return in_integers || compares ? is_integer(terms_[id].type) : is_whole(id);
    });
    const bool rounds =
        function == Function::floor || function == Function::ceil || function == Function::round;
    if (rounds && are_integers) {
        return operands[0];
    }
    ElementType type = traits.typing != Typing::real           ? common_type(values, arithmetic)
                       : traits.keeps_integers && are_integers ? ElementType::i64
                                                               : real_type(values);
    if (traits.typing == Typing::comparison && are_integers && !is_integer(type)) {
        type = ElementType::i64;
    }
    Strength strength = strongest(*this, values);
    // As on whole tensors, data that chooses between plain numbers gives a float.
    if (selects && !in_integers && terms_[operands[0]].reads_data &&
        strength == Strength::literal && std::ranges::all_of(values, [&](TermId id) {
            return terms_[id].kind == Term::Kind::number;
        })) {
        type = ElementType::f32;
    }
    for (TermId &id : values) {
        id = coerced(id, type);
    }
    if (selects && is_half(terms_[operands[0]].type)) {
        operands[0] = coerced(operands[0], ElementType::f32);
    }
    const TermId made = make({.kind = Term::Kind::function,
                              .type = traits.typing == Typing::comparison ? ElementType::u8 : type,
                              .strength = strength,
                              .operands = std::move(operands),
                              .function = function});
    return rounds && in_integers ? as_index(made) : made;
}

TermId Terms::is_within(TermId position, const Size &extent) {
    const TermId is_above = apply(Function::less_equal, {whole(0), position});
    const TermId is_below = apply(Function::less, {position, size(extent)});
    return both(is_above, is_below);
}

TermId Terms::masked(TermId condition, TermId value) {
    return apply(Function::select, {condition, value, whole(0)});
}

TermId Terms::reduced(Reduction reduction, const std::vector<TermId> &loops, TermId value,
                      std::optional<TermId> condition) {
    value = coerced(value, is_half(terms_[value].type) ? ElementType::f32 : terms_[value].type);
    const Term term = terms_[value];
    const bool is_position = reduction >= Reduction::argmin;
    if (condition) {
        const double side = reduction == Reduction::min || reduction == Reduction::argmin ? 1 : -1;
        const Range held = is_position ? term.range + Range{-1, 1} : language::range_of(term.type);
        const double farthest = std::clamp(side > 0 ? held.high : held.low, -0x1p62, 0x1p62);
        const TermId neutral = reduction == Reduction::sum ? whole(0)
                               : is_integer(term.type)     ? whole(static_cast<int64_t>(farthest))
                                                           : real(side * HUGE_VAL);
        value = apply(Function::select, {*condition, value, neutral});
    }
    const bool counts = is_position || (reduction == Reduction::sum && is_integer(term.type));
    std::vector<TermId> operands{value};
    operands.insert(operands.end(), loops.begin(), loops.end());
    if (loops.empty()) {
        return is_position ? typed(0, ElementType::i64)
               : counts    ? converted(value, ElementType::i64)
                           : value;
    }
    return make({.kind = Term::Kind::reduction,
                 .type = counts ? ElementType::i64 : terms_[value].type,
                 .strength = terms_[value].strength,
                 .operands = std::move(operands),
                 .reduction = reduction});
}

TermId Terms::first_position(Reduction reduction, const std::vector<TermId> &loops, TermId value,
                             TermId position) {
    std::vector<TermId> operands{value, position};
    operands.insert(operands.end(), loops.begin(), loops.end());
    return make({.kind = Term::Kind::reduction,
                 .type = ElementType::i64,
                 .strength = Strength::tensor,
                 .operands = std::move(operands),
                 .reduction = reduction,
                 .has_position = true});
}

TermId Terms::mean(const std::vector<TermId> &loops, TermId value,
                   std::optional<TermId> condition) {
    const ElementType type = real_type(std::array{value});
    TermId count = whole(1);
    if (condition) {
        count = reduced(Reduction::sum, loops, whole(1), condition);
    } else {
        for (const TermId loop : loops) {
            count = times(count, size(Size(terms_[loop].size)));
        }
    }
    const TermId total = reduced(Reduction::sum, loops, value, condition);
    return coerced(apply(Function::divide, {total, count}), type);
}

TermId Terms::flat_position(const std::vector<TermId> &loops) {
    TermId position = whole(0);
    for (const TermId loop : loops) {
        position = plus(times(position, size(Size(terms_[loop].size))), loop);
    }
    return position;
}

TermId Terms::sampled(const std::vector<TermId> &positions,
                      const std::function<TermId(const std::vector<TermId> &)> &read) {
    const auto found = std::ranges::find_if(
        positions, [&](TermId position) { return !is_integer(terms_[position].type); });
    if (found == positions.end()) {
        return read(positions);
    }
    const auto in_floats = [&](Function function, std::vector<TermId> operands) {
        return apply(function, std::move(operands), Arithmetic::floats);
    };
    const TermId floored = in_floats(Function::floor, {*found});
    std::vector<TermId> corner = positions;
    TermId &index = corner[found - positions.begin()];
    index = as_index(floored);
    const TermId first = sampled(corner, read);
    index = plus(index, whole(1));
    const TermId second = sampled(corner, read);
    const TermId fraction = in_floats(Function::subtract, {*found, floored});
    const TermId change = in_floats(Function::subtract, {second, first});
    return in_floats(Function::add, {first, in_floats(Function::multiply, {fraction, change})});
}

} // namespace sylvite::language
