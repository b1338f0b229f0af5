// Arithmetic takes the first of these forms that all of its operands allow: constants, which are
// computed now; sizes; elements, which make terms; and whole tensors, which make nodes.
#include "generators/graph/arithmetic.h"
#include "generators/graph/tensor_functions.h"
#include "generators/syntax/evaluate.h"

namespace sylvite::language {
namespace {

template <typename Alternative>
bool is_a(const Bound &value) {
    return std::holds_alternative<Alternative>(value);
}

} // namespace

std::optional<Size> Evaluator::as_size(const Bound &value) const {
    if (const auto *constant = std::get_if<Constant>(&value)) {
        const double number = constant->values[0];
        return constant->is_number() && number == std::trunc(number) && std::abs(number) <= 0x1p53
                   ? std::optional<Size>(static_cast<int64_t>(number))
                   : std::nullopt;
    }
    if (const auto *element = std::get_if<Element>(&value)) {
        return builder_.terms.as_size(element->term);
    }
    return is_a<Size>(value) ? std::optional(std::get<Size>(value)) : std::nullopt;
}

bool Evaluator::is_number(const Bound &value) const {
    if (const auto *tensor = std::get_if<WholeTensor>(&value)) {
        return builder_[tensor->node].type.rank == 0;
    }
    return is_a<Size>(value) || is_a<Element>(value) ||
           (is_a<Constant>(value) && std::get<Constant>(value).is_number());
}

bool Evaluator::is_integral(const Bound &value) const {
    if (const auto *tensor = std::get_if<WholeTensor>(&value)) {
        return tensor->is_whole || is_integer(builder_[tensor->node].type.type);
    }
    if (const auto *element = std::get_if<Element>(&value)) {
        return is_integer(builder_.terms[element->term].type);
    }
    return is_a<Size>(value) || (is_a<Constant>(value) && std::get<Constant>(value).is_whole);
}

TermId Evaluator::term_of(const Bound &value, const Name &place) {
    if (const auto *element = std::get_if<Element>(&value)) {
        return element->term;
    }
    if (!is_number(value)) {
        wants_unrolling_ = true;
        const TensorType type = builder_[node_of(value, place)].type;
        source_.fail(
            place.span,
            "one element is wanted here, but this has all of {}: give it an index for each axis",
            type);
    }
    return source_.blame(place.span, "this", [&] {
        Terms &terms = builder_.terms;
        if (const auto *constant = std::get_if<Constant>(&value)) {
            return constant->is_whole ? terms.whole(static_cast<int64_t>(constant->values[0]))
                                      : terms.real(constant->values[0]);
        }
        return is_a<Size>(value) ? terms.size(std::get<Size>(value))
                                 : builder_.element_of(std::get<WholeTensor>(value).node, {});
    });
}

NodeId Evaluator::node_of(const Bound &value, const Name &place) {
    if (const auto *tensor = std::get_if<WholeTensor>(&value)) {
        return tensor->node;
    }
    if (const auto *constant = std::get_if<Constant>(&value)) {
        spend(constant->node ? 0 : 8 * constant->values.size(), place);
        return constant->node ? *constant->node : at(place, "constant", [&] {
            return builder_.constant(constant->values, constant->shape);
        });
    }
    if (const auto *word = std::get_if<Word>(&value)) {
        source_.fail(place.span, "{} is a word for an operator's argument, and has no value",
                     word->text);
    }
    if (const auto *list = std::get_if<List>(&value)) {
        if (std::ranges::all_of(
                list->items,
                [](const Bound &item) { return is_a<Constant>(item) || is_a<List>(item); }) &&
            (list->items.empty() || std::ranges::any_of(list->items, is_a<Constant>))) {
            source_.fail(place.span, "a list holds numbers, or lists of equal length up to {} deep",
                         kMaxPipelineRank);
        }
        std::vector<NodeId> parts;
        for (const Bound &item : list->items) {
            parts.push_back(node_of(item, place));
        }
        return at(place, "list", [&] { return stacked(builder_, parts, 0); });
    }
    const TermId id = term_of(value, place);
    if (!builder_.terms[id].variables.empty()) {
        wants_unrolling_ = true;
        source_.fail(place.span,
                     "this takes whole tensors, but is given an element that depends on an index");
    }
    return at(place, place.text.empty() ? "value" : place.text, [&] {
        const bool is_weak = builder_.terms[id].strength != Term::Strength::tensor;
        const NodeId node = builder_.defined({}, id);
        builder_[node].is_weak = is_weak;
        return node;
    });
}

Bound Evaluator::converted(const Name &name, const Bound &value, ElementType type,
                           Function function) {
    if (is_a<Element>(value) || is_a<Size>(value) || (mode_.is_in_definition && is_number(value))) {
        const TermId id = term_of(value, name);
        return Element{
            at(name, name.text, [&] { return builder_.terms.converted(id, type, function); })};
    }
    const NodeId node = node_of(value, name);
    return WholeTensor{
        at(name, name.text, [&] { return builder_.converted(node, type, function); })};
}

Bound Evaluator::apply(const Name &name, Function function, std::vector<Bound> operands) {
    const bool are_constants = std::ranges::all_of(operands, is_a<Constant>);
    const bool are_integers =
        std::ranges::all_of(std::span(operands).subspan(function == Function::select ? 1 : 0),
                            [&](const Bound &value) { return is_integral(value); });
    const bool are_sizes =
        std::ranges::all_of(operands,
                            [&](const Bound &value) { return as_size(value).has_value(); }) &&
        (are_integers || mode_.division != Division::real);
    if (function == Function::divide && are_sizes &&
        mode_.division >= (are_constants ? Division::floored : Division::of_sizes)) {
        at(name, name.text, [&] {
            require(as_size(operands[1]).value_or(0) > 0,
                    "a size can be divided only by a positive number");
        });
        function = Function::floor_divide;
    }
    const bool divides = function == Function::floor_divide || function == Function::remainder;
    const auto as_node = [&] {
        std::vector<NodeId> nodes;
        for (const Bound &operand : operands) {
            nodes.push_back(node_of(operand, name));
        }
        return at(name, name.text, [&] { return builder_.apply(function, nodes); });
    };

    if (are_constants) {
        std::vector<Constant> constants;
        for (const Bound &operand : operands) {
            constants.push_back(std::get<Constant>(operand));
        }
        if (std::optional<Constant> result = apply_to_constants(function, constants)) {
            spend(4 * result->values.size(), name);
            result->node = mode_.is_eager && !divides ? std::optional(as_node()) : std::nullopt;
            return *result;
        }
    }
    if (are_sizes && operands.size() <= 2) {
        const Size a = as_size(operands.front()).value_or(0);
        const Size b = as_size(operands.back()).value_or(0);
        // A quotient of sizes is 0 for a divisor of 0, as it should be, but a remainder is not.
        const double least = function == Function::remainder ? 1 : 0;
        if (!divides || builder_.terms.bounds_of(b).low >= least) {
            if (const auto size =
                    at(name, name.text, [&] { return apply_to_sizes(function, a, b); })) {
                // An index that happens to have one value, such as `2 * k` along an axis of one
                // element, must not become a constant, which would count from the end.
                return size->is_known() && std::ranges::any_of(operands, is_a<Element>)
                           ? Element{builder_.terms.size(*size)}
                           : bound_of(*size);
            }
        }
    }
    const bool has_elements = std::ranges::any_of(
        operands, [](const Bound &value) { return is_a<Element>(value) || is_a<Size>(value); });
    const bool has_variables = std::ranges::any_of(operands, [&](const Bound &value) {
        return is_a<Element>(value) &&
               !builder_.terms[std::get<Element>(value).term].variables.empty();
    });
    if (has_variables ||
        ((has_elements || mode_.arithmetic == Arithmetic::integers) &&
         std::ranges::all_of(operands, [&](const Bound &value) { return is_number(value); }))) {
        std::vector<TermId> terms;
        for (const Bound &operand : operands) {
            terms.push_back(term_of(operand, name));
        }
        return Element{at(name, name.text,
                          [&] { return builder_.terms.apply(function, terms, mode_.arithmetic); })};
    }
    // What is made of sizes is worked out in f64 if that is what it meets.
    const bool meets_f64 = std::ranges::any_of(operands, [&](const Bound &value) {
        return is_a<WholeTensor>(value) &&
               real_of(builder_[std::get<WholeTensor>(value).node].type.type) == ElementType::f64;
    });
    for (Bound &operand : operands) {
        if (const auto *element = std::get_if<Element>(&operand);
            meets_f64 && element != nullptr && !is_integral(operand) &&
            builder_.terms[element->term].strength == Term::Strength::literal) {
            operand = converted(name, operand, ElementType::f64);
        }
    }
    const FunctionTraits traits = traits_of(function);
    const bool rounds = !traits.has_slope && function != Function::detach;
    return WholeTensor{.node = as_node(),
                       .is_whole = mode_.arithmetic == Arithmetic::integers &&
                                   (rounds || (traits.keeps_integers && are_integers))};
}

} // namespace sylvite::language
