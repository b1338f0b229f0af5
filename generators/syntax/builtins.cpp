// The functions that are part of the language, and are not operators of the catalogue.
#include "generators/graph/arithmetic.h"
#include "generators/graph/sampling.h"
#include "generators/graph/tensor_functions.h"
#include "generators/syntax/evaluate.h"
#include "generators/syntax/literals.h"

namespace sylvite::language {
namespace {

constexpr auto kOtherBuiltins = std::to_array<std::string_view>(
    {"clamp",  "lerp",  "sign",      "tan",         "sum",   "mean",       "argmin",    "argmax",
     "concat", "stack", "transpose", "cumsum",      "recur", "extend",     "sample",    "size",
     "ndim",   "len",   "append",    "crop_resize", "white", "is_integer", "cast_like", "require"});

std::optional<std::optional<Reduction>> reduction_named(std::string_view name) {
    using enum Reduction;
    for (const Reduction reduction : {sum, min, max, argmin, argmax}) {
        if (name_of(reduction) == name) {
            return reduction;
        }
    }
    return name == "mean" ? std::make_optional(std::optional<Reduction>()) : std::nullopt;
}

// A refusal speaks of `left` as `subject`. Free sizes leave the check to the call.
void require_relation(std::string_view subject, const Size &left, std::string_view relation,
                      const Size &right) {
    if (relation == "==") {
        require(left == right, "{} is {}, but must be {}", subject, left, right);
    } else if (relation == "<=") {
        require(left <= right, "{} is {}, but must be at most {}", subject, left, right);
    } else {
        require(left >= right, "{} is {}, but must be at least {}", subject, left, right);
    }
}

} // namespace

std::vector<std::string_view> Evaluator::builtin_names() {
    std::vector<std::string_view> names(kOtherBuiltins.begin(), kOtherBuiltins.end());
    std::ranges::transform(builtins(), std::back_inserter(names), &Builtin::name);
    return names;
}

std::vector<const Expression *> Evaluator::arguments_of(const Expression &call,
                                                        const std::vector<std::string_view> &names,
                                                        size_t required) const {
    const std::string &callee = call.name.text;
    if (call.operands.size() > names.size()) {
        source_.fail(call.name.span, "{} takes {} value{}, but got {}", callee, names.size(),
                     names.size() == 1 ? "" : "s", call.operands.size());
    }
    std::vector<const Expression *> given(names.size());
    std::ranges::transform(call.operands, given.begin(),
                           [](const Expression &one) { return &one; });
    for (const auto &[key, written] : call.keywords) {
        const auto index = std::ranges::find(names, key.text) - names.begin();
        if (index == std::ssize(names)) {
            source_.fail(key.span, "{} has no argument called {}{}", callee, key.text,
                         suggestion(key.text, names));
        }
        if (std::exchange(given[index], &written) != nullptr) {
            source_.fail(key.span, "{} is given twice", key.text);
        }
    }
    for (size_t i = 0; i < required; ++i) {
        if (given[i] == nullptr) {
            source_.fail(call.name.span, "{} needs {}", callee, names[i]);
        }
    }
    return given;
}

std::vector<Bound> Evaluator::operands_of(const Expression &call, size_t count) {
    if (!call.keywords.empty()) {
        const Name &key = call.keywords[0].name;
        source_.fail(key.span, "{} has no argument called {}", call.name.text, key.text);
    }
    if (call.operands.size() != count) {
        source_.fail(call.name.span, "{} takes {} value{}, but got {}", call.name.text, count,
                     count == 1 ? "" : "s", call.operands.size());
    }
    return values_of(call.operands);
}

NodeId Evaluator::tensor_from(const Expression &written) {
    return node_of(value(written), written.name);
}

std::string Evaluator::word_from(const Expression &written, std::string_view name,
                                 const std::vector<std::string_view> &words) {
    const Bound *bound = find(written.name.text);
    const bool is_passed = std::ranges::count(words, written.name.text) == 0 && bound != nullptr &&
                           std::holds_alternative<Word>(*bound);
    const std::string &word = is_passed ? std::get<Word>(*bound).text : written.name.text;
    if (written.kind != Expression::Kind::name || std::ranges::count(words, word) == 0) {
        source_.fail(written.name.span, "{} is {}, but must be {}{}", name,
                     written.kind == Expression::Kind::name ? word : "computed",
                     join(words, " or "), suggestion(word, words));
    }
    return word;
}

bool Evaluator::flag_from(const Expression *written, std::string_view name) {
    if (written == nullptr) {
        return false;
    }
    const bool is_word = written->kind == Expression::Kind::name &&
                         (find(written->name.text) == nullptr || written->name.text == "true" ||
                          written->name.text == "false");
    return is_word ? word_from(*written, name, {"false", "true"}) == "true" : holds(*written);
}

Bound Evaluator::truth_of(const Name &name, const Bound &value) {
    const auto *element = std::get_if<Element>(&value);
    return element != nullptr && builder_.terms.is_truth(element->term)
               ? value
               : apply(name, Function::not_equal, {value, Constant::whole(0)});
}

Bound Evaluator::reduction_call(const Expression &call, std::optional<Reduction> reduction) {
    const std::vector<const Expression *> given = arguments_of(call, {"x", "axis", "keepdims"}, 1);
    const Expression *first = given[0];
    if (first->kind == Expression::Kind::list && first->operands.size() == 1 &&
        given[1] == nullptr && first->operands[0].kind == Expression::Kind::comprehension) {
        first = first->operands.data();
    }
    Bound tensor =
        first->kind == Expression::Kind::comprehension && given[1] == nullptr && given[2] == nullptr
            ? reduce(call.name, reduction, *first)
            : value_in({.arithmetic = mode_.arithmetic, .is_in_definition = mode_.is_in_definition},
                       *first);
    if (first->kind == Expression::Kind::comprehension) {
        return tensor;
    }
    // Constants stay constants, so that taps / sum(taps) can be an operator's argument.
    if (const auto *constant = std::get_if<Constant>(&tensor);
        constant != nullptr && given[1] == nullptr && given[2] == nullptr) {
        const std::vector<double> &values = constant->values;
        const bool is_least = reduction == Reduction::min || reduction == Reduction::argmin;
        const auto extreme =
            is_least ? std::ranges::min_element(values) : std::ranges::max_element(values);
        const double sum = std::accumulate(values.begin(), values.end(), 0.0);
        return !reduction ? Constant{{sum / static_cast<double>(values.size())}}
               : reduction >= Reduction::argmin
                   ? Constant::whole(extreme - values.begin())
                   : Constant{{reduction == Reduction::sum ? sum : *extreme},
                              {},
                              constant->is_whole && std::abs(sum) <= 0x1p53};
    }
    std::optional<std::vector<int64_t>> axes;
    if (given[1] != nullptr) {
        const Bound listed = value_in({}, *given[1]);
        const auto *constant = std::get_if<Constant>(&listed);
        if (constant == nullptr || !constant->is_whole || constant->shape.size() > 1) {
            source_.fail(given[1]->name.span, "axis must be a whole number, or a list of them");
        }
        axes.emplace(constant->values.begin(), constant->values.end());
    }
    const bool keeps_axes = flag_from(given[2], "keepdims");
    const NodeId node = node_of(tensor, first->name);
    return WholeTensor{at(call.name, call.name.text, [&] {
        return reduced_along(builder_, reduction, node, axes, keeps_axes);
    })};
}

Bound Evaluator::joined(const Expression &call) {
    const Expression keywords_alone{
        .kind = call.kind, .name = call.name, .keywords = call.keywords};
    const Expression *axis = arguments_of(keywords_alone, {"axis"}, 0)[0];
    const bool is_listed = call.operands.size() == 1 &&
                           call.operands[0].kind == Expression::Kind::list &&
                           (call.operands[0].operands.size() != 1 ||
                            call.operands[0].operands[0].kind != Expression::Kind::comprehension);
    std::vector<Bound> items = values_of(is_listed ? call.operands[0].operands : call.operands);
    if (items.size() == 1 && std::holds_alternative<List>(items[0])) {
        items = List(std::get<List>(items[0])).items;
    }
    std::vector<NodeId> parts;
    for (const Bound &item : items) {
        parts.push_back(node_of(item, call.name));
    }
    const bool stacks = call.name.text == "stack";
    const int64_t along = axis != nullptr ? whole_number(*axis) : stacks ? 0 : -1;
    return WholeTensor{at(call.name, call.name.text, [&] {
        require(!parts.empty(), "it needs tensors to join");
        return stacks ? stacked(builder_, parts, along) : builder_.concatenated(parts, along);
    })};
}

Bound Evaluator::transposed(const Expression &call) {
    const std::vector<const Expression *> given = arguments_of(call, {"x", "axes"}, 1);
    const Bound order = given[1] != nullptr ? value_in({}, *given[1]) : Bound(Word());
    const auto *given_axes = std::get_if<Constant>(&order);
    const bool is_empty =
        std::holds_alternative<List>(order) && std::get<List>(order).items.empty();
    if (!is_empty && (given_axes == nullptr || given_axes->shape.size() != 1 ||
                      !std::ranges::all_of(items_of(*given_axes), [&](const Bound &axis) {
                          return as_size(axis).has_value();
                      }))) {
        source_.fail(call.name.span, "transpose needs the new order, as in axes=[2, 0, 1]");
    }
    const NodeId tensor = tensor_from(*given[0]);
    const std::vector<int64_t> axes =
        is_empty ? std::vector<int64_t>()
                 : std::vector<int64_t>(given_axes->values.begin(), given_axes->values.end());
    return WholeTensor{
        at(call.name, "transpose", [&] { return builder_.transposed(tensor, axes); })};
}

Bound Evaluator::scan(const Expression &call) {
    const bool has_gain = call.name.text == "recur";
    std::vector<const Expression *> given =
        has_gain ? arguments_of(call, {"x", "gain", "axis", "reverse"}, 2)
                 : arguments_of(call, {"x", "axis", "reverse"}, 1);
    const NodeId x = tensor_from(*given[0]);
    const std::optional<NodeId> gain =
        has_gain ? std::optional(tensor_from(*given[1])) : std::nullopt;
    const Expression *axis = given[given.size() - 2];
    if (axis == nullptr && builder_[x].type.rank != 1) {
        source_.fail(call.name.span, "{} needs axis", call.name.text);
    }
    const int64_t along = axis != nullptr ? whole_number(*axis) : -1;
    const bool is_reversed = flag_from(given.back(), "reverse");
    return WholeTensor{at(call.name, call.name.text,
                          [&] { return scanned(builder_, x, gain, along, is_reversed); })};
}

Bound Evaluator::extended(const Expression &call) {
    const std::vector<const Expression *> given = arguments_of(call, {"x", "border", "value"}, 1);
    const std::vector<std::string_view> &words = border_parameter().choices->words;
    WholeTensor tensor{tensor_from(*given[0])};
    const std::string word = given[1] != nullptr   ? word_from(*given[1], "border", words)
                             : given[2] != nullptr ? "constant"
                                                   : "replicate";
    tensor.extension.border = static_cast<Border>(std::ranges::find(words, word) - words.begin());
    if (given[2] == nullptr) {
        return tensor;
    }
    const Bound outside = value_in({}, *given[2]);
    if (!is_number(outside)) {
        source_.fail(given[2]->name.span, "value must be one number");
    }
    if (tensor.extension.border != Border::constant) {
        return tensor;
    }
    if (const auto *constant = std::get_if<Constant>(&outside)) {
        tensor.extension.value = constant->values[0];
        if (const ElementType type = builder_[tensor.node].type.type;
            !encode(tensor.extension.value, type)) {
            source_.fail(given[2]->name.span, "value is {}, which {} cannot hold",
                         tensor.extension.value, type);
        }
    } else {
        tensor.outside = node_of(outside, given[2]->name);
    }
    return tensor;
}

Bound Evaluator::crop_resize(const Expression &call) {
    const std::vector<const Expression *> given =
        arguments_of(call, {"x", "boxes", "size", "samples", "layout"}, 3);
    const NodeId image = tensor_from(*given[0]);
    const NodeId boxes = tensor_from(*given[1]);
    BoundCall resize{&describe::resize(), Arguments(describe::resize().parameters), call.name};
    const size_t index = resize.arguments.index_of("size");
    const Parameter &parameter = describe::resize().parameters[index];
    source_.blame(given[2]->name.span, "crop_resize", [&] {
        resize.arguments.set(index, argument_for(parameter, *given[2], resize).value_or(Value()));
        parameter.without_default().check(resize.arguments.at(index));
    });
    const int64_t samples = given[3] != nullptr ? whole_number(*given[3]) : 0;
    const bool is_planar = given[4] != nullptr
                               ? word_from(*given[4], "layout", {"nhwc", "nchw"}) == "nchw"
                               : frame_.layout == Layout::nchw;
    return WholeTensor{at(call.name, "crop_resize", [&] {
        constexpr int64_t kMostSamples = 1024;
        require(samples >= 0 && samples <= kMostSamples, "samples is {}, but must be from 0 to {}",
                samples, kMostSamples);
        return cropped_and_resized(
            builder_, image, boxes,
            {resize.arguments.size("size", 0), resize.arguments.size("size", 1)}, samples,
            is_planar ? Layout::nchw : Layout::nhwc);
    })};
}

std::optional<Bound> Evaluator::builtin(const Expression &call) {
    using enum Function;
    const Name &name = call.name;
    const std::string &text = name.text;
    const size_t count = call.operands.size();
    const Constant zero = Constant::whole(0);
    if ((text == "min" || text == "max") && count > 1 && call.keywords.empty()) {
        const std::vector<Bound> operands = operands_of(call, count);
        Bound extreme = operands[0];
        for (const Bound &next : std::span(operands).subspan(1)) {
            extreme = apply(name, text == "min" ? min : max, {extreme, next});
        }
        return extreme;
    }
    if (const auto reduction = reduction_named(text)) {
        return reduction_call(call, *reduction);
    }
    if ((text == "==" || text == "!=") && count == 2) {
        const std::vector<Bound> sides{argument(call.operands[0]), argument(call.operands[1])};
        const auto *left = std::get_if<Word>(sides.data());
        const auto *right = std::get_if<Word>(&sides[1]);
        return left != nullptr && right != nullptr
                   ? Constant::whole((left->text == right->text) == (text == "==") ? 1 : 0)
                   : apply(name, text == "==" ? equal : not_equal, sides);
    }
    if (const Builtin *found = find_builtin(text, count)) {
        std::vector<Bound> operands = operands_of(call, found->operands);
        if (found->is_swapped) {
            std::ranges::reverse(operands);
        }
        return apply(name, found->function, std::move(operands));
    }
    if (const auto type =
            std::ranges::find(kPipelineTypes, text, [](ElementType one) { return name_of(one); });
        type != kPipelineTypes.end()) {
        return converted(name, operands_of(call, 1)[0], *type);
    }
    if (text == "and" || text == "or") {
        const std::vector<Bound> sides = operands_of(call, 2);
        const Bound left = truth_of(name, sides[0]);
        return apply(name, text == "and" ? min : max, {left, truth_of(name, sides[1])});
    }
    if (text == "not") {
        return apply(name, equal, {operands_of(call, 1)[0], zero});
    }
    if (text == "clamp") {
        const std::vector<Bound> x = operands_of(call, 3);
        return apply(name, min, {apply(name, max, {x[0], x[1]}), x[2]});
    }
    if (text == "lerp") {
        const std::vector<Bound> x = operands_of(call, 3);
        const Bound change = apply(name, subtract, {x[1], x[0]});
        return apply(name, add, {x[0], apply(name, multiply, {x[2], change})});
    }
    if (text == "sign") {
        // What is neither above nor below zero is zero or NaN, and so its own sign.
        const Bound x = operands_of(call, 1)[0];
        const Bound own = apply(name, floor, {x});
        const Bound unless_below =
            apply(name, select, {apply(name, less, {zero, x}), Constant::whole(1), own});
        return apply(name, select,
                     {apply(name, less, {x, zero}), Constant::whole(-1), unless_below});
    }
    if (text == "tan") {
        const Bound x = operands_of(call, 1)[0];
        const Bound sine = apply(name, sin, {x});
        return apply(name, divide, {sine, apply(name, cos, {x})});
    }
    if (text == "@") {
        const NodeId left = tensor_from(call.operands[0]);
        const NodeId right = tensor_from(call.operands[1]);
        return WholeTensor{at(name, "@", [&] { return matrix_product(builder_, left, right); })};
    }
    if (text == "size" || text == "ndim" || text == "len") {
        const std::vector<const Expression *> given =
            text == "size" ? arguments_of(call, {"x", "axis"}, 2) : arguments_of(call, {"x"}, 1);
        const Bound x = value_in({}, *given[0]);
        if (const auto *list = std::get_if<List>(&x); list != nullptr && text == "len") {
            return Constant::whole(std::ssize(list->items));
        }
        TensorType type;
        if (const auto *constant = std::get_if<Constant>(&x)) {
            type.rank = static_cast<int>(constant->shape.size());
            std::ranges::copy(constant->shape, type.extents.begin());
        } else if (!is_number(x)) {
            type = builder_[node_of(x, given[0]->name)].type;
        }
        const int64_t axis = text == "size" ? whole_number(*given[1]) : 0;
        return bound_of(text == "ndim" ? Size(type.rank) : at(name, text, [&] {
            return type.extents[axis_number(axis, type)];
        }));
    }
    if (text == "white" || text == "is_integer" || text == "cast_like") {
        const std::vector<Bound> x = operands_of(call, text == "cast_like" ? 2 : 1);
        const auto *element = std::get_if<Element>(&x.back());
        const ElementType type = element != nullptr ? builder_.terms[element->term].type
                                                    : builder_[node_of(x.back(), name)].type.type;
        if (text == "cast_like") {
            return converted(name, x[0], type);
        }
        return text == "is_integer"
                   ? Constant::whole(is_integer(type) ? 1 : 0)
                   : Constant{{white_of(type)}, {}, is_integer(type) && white_of(type) <= 0x1p53};
    }
    if (text == "require") {
        const Expression &test = *arguments_of(call, {"condition"}, 1)[0];
        const std::string &relation = test.name.text;
        if (test.operands.size() == 2 &&
            (relation == "==" || relation == "<=" || relation == ">=")) {
            const Expression &first = test.operands[0];
            const std::optional<Size> left = as_size(argument(first));
            const std::optional<Size> right = as_size(argument(test.operands[1]));
            if (left && right) {
                const bool is_named = first.kind == Expression::Kind::name;
                at(name, text, [&] {
                    require_relation(is_named ? first.name.text : "the left side", *left, relation,
                                     *right);
                });
                return Constant::whole(1);
            }
        }
        if (!holds(test)) {
            source_.fail(name.span, "what this line requires does not hold");
        }
        return Constant::whole(1);
    }
    if (text == "append") {
        const Scoped lazy(mode_.is_eager, false);
        const std::vector<Bound> x = operands_of(call, 2);
        const auto *constant = std::get_if<Constant>(x.data());
        if (!std::holds_alternative<List>(x[0]) && (constant == nullptr || constant->is_number())) {
            source_.fail(name.span, "append takes a list and an item");
        }
        std::vector<Bound> items =
            constant != nullptr ? items_of(*constant) : std::get<List>(x[0]).items;
        items.push_back(x[1]);
        spend(items.size() * weight_of(zero), name);
        return listed(std::move(items), name);
    }
    using Method = Bound (Evaluator::*)(const Expression &);
    static const std::map<std::string_view, Method> methods{
        {"concat", &Evaluator::joined},        {"stack", &Evaluator::joined},
        {"transpose", &Evaluator::transposed}, {"cumsum", &Evaluator::scan},
        {"recur", &Evaluator::scan},           {"extend", &Evaluator::extended},
        {"sample", &Evaluator::sample},        {"crop_resize", &Evaluator::crop_resize}};
    const auto method = methods.find(text);
    return method != methods.end() ? std::optional((this->*method->second)(call)) : std::nullopt;
}

} // namespace sylvite::language
