// Calls of the catalogue's operators, whose arguments here may be any constants, sizes and params.
#include "generators/graph/sampling.h"
#include "generators/syntax/evaluate.h"
#include "generators/syntax/imports.h"
#include "runtime/catalogue/description/image_type.h"

#include <set>

namespace sylvite::language {
namespace {

// What other languages have, and what stands for it here, if anything does.
const std::map<std::string_view, std::string_view> &absent_functions() {
    static const std::map<std::string_view, std::string_view> absent{
        {"where", "write select"},
        {"clip", "write clamp"},
        {"minimum", "write min"},
        {"maximum", "write max"},
        {"matmul", "write a @ b"},
        {"dot", "write a @ b"},
        {"concatenate", "write concat"},
        {"range", "it stands only after for NAME in"},
        {"reshape", "define the new shape by index"},
        {"flatten", "define the new shape by index"},
        {"roll", "define it by index, with extend(x, border=wrap)"},
        {"zeros", "define it by index, as in z[y: h, x: w] = 0"},
        {"arange", "define it by index, as in r[i: n] = i"},
        {"histogram", "scatter with +="},
        {"var", "take the mean of the squared differences"},
        {"std", "take the mean of the squared differences, and its root"},
        {"log10", "divide a log by log(10)"},
        {"exp2", "write 2 ** x"},
        {"atan", "write atan2(x, 1)"},
        {"relu", "write max(x, 0)"},
        {"asin", ""},
        {"acos", ""},
        {"sinh", ""},
        {"cosh", ""},
        {"erf", ""},
        {"prod", ""},
        {"cumprod", ""},
        {"sort", ""},
        {"argsort", ""},
        {"fft", ""},
        {"random", ""},
        {"trunc", ""},
        {"print", ""}};
    return absent;
}

void refuse_if_known(const Source &source, const Name &callee) {
    if (const auto found = absent_functions().find(callee.text);
        found != absent_functions().end()) {
        source.fail(callee.span, "the language has no function called {}{}{}", callee.text,
                    found->second.empty() ? "" : ": ", found->second);
    }
    for (const auto &[name, text] : standard_modules()) {
        if (!callee.text.starts_with('_') &&
            text.find(message("\ndef {}(", callee.text)) != text.npos) {
            source.fail(callee.span, "{} is in the standard library: write import {} above this",
                        callee.text, name);
        }
    }
}

// The argument that a second tensor stands for, if the operator has one.
std::string_view tensor_argument_of(const Operator &op) {
    return &op == &describe::convolve()                                              ? "kernel"
           : &op == &describe::warp_affine() || &op == &describe::warp_perspective() ? "matrix"
                                                                                     : "";
}

bool has_division(const Expression &written) {
    return written.name.text == "/" || std::ranges::any_of(written.operands, has_division);
}

bool has_parameter(const Operator &op, std::string_view name) {
    return std::ranges::count(op.parameters, name, &Parameter::name) > 0;
}

} // namespace

// It gives none for a bare word, or for anything else that `bind` is to explain.
std::optional<Value> Evaluator::argument_for(const Parameter &parameter, const Expression &written,
                                             BoundCall &call) {
    const std::string &text = written.name.text;
    if (written.kind == Expression::Kind::name &&
        (word_index(parameter, text) ||
         (find(text) == nullptr && !sizes_.contains(text) && text != "pi"))) {
        return std::nullopt;
    }
    const Bound found =
        value_in({.division = parameter.is_size ? Division::of_sizes : Division::real}, written);
    if (const auto *word = std::get_if<Word>(&found)) {
        return word_value(source_, parameter,
                          {Expression::Kind::name, {word->text, written.name.span}});
    }
    if (const auto *constant = std::get_if<Constant>(&found)) {
        LiteralArray array{constant->shape, constant->values};
        // A quotient rounds down in a size, though not before the rest of its arithmetic is done.
        if (parameter.is_size && has_division(written)) {
            std::ranges::transform(array.values, array.values.begin(),
                                   [](double one) { return std::floor(one); });
        }
        return array_value(source_, parameter, written, array);
    }
    const auto size_of = [&](const Bound &entry) -> std::optional<Size> {
        const auto *tensor = std::get_if<WholeTensor>(&entry);
        const bool is_param = tensor != nullptr && builder_[tensor->node].kind == Node::Kind::param;
        return is_param && is_integral(entry) ? builder_.size_of_param(tensor->node)
                                              : as_size(entry);
    };
    if (const std::optional<Size> size = parameter.is_size ? size_of(found) : std::nullopt) {
        return parameter.filled_with(*size);
    }
    if (const auto *list = std::get_if<List>(&found); list != nullptr && parameter.is_size) {
        std::vector<Size> sizes;
        for (const Bound &item : list->items) {
            const std::optional<Size> size = size_of(item);
            require(size.has_value(), "each entry of {} must be a whole number or a size",
                    parameter.name);
            sizes.push_back(size.value_or(0));
        }
        return Value::of_sizes(sizes);
    }
    const auto *tensor = std::get_if<WholeTensor>(&found);
    if (tensor == nullptr || builder_[tensor->node].kind != Node::Kind::param ||
        parameter.choices != nullptr) {
        return std::nullopt;
    }
    call.params[parameter.name] = tensor->node;
    return builder_.run_time_argument(tensor->node, parameter, written.name.span);
}

// NAME_shape is given only the params that are sizes.
void Evaluator::require_fixed_shape(NodeId node) const {
    const Graph &graph = builder_.graph();
    std::set<int64_t> pending;
    for (const Size &extent : graph[node].type.shape()) {
        if (!extent.is_known()) {
            pending.insert(extent.symbol()->index);
        }
    }
    while (!pending.empty()) {
        const Symbol &symbol = graph.symbols->all()[pending.extract(*pending.rbegin()).value()];
        if (!symbol.formula.is_leaf()) {
            pending.insert({symbol.formula.a, symbol.formula.b});
        }
        require(symbol.formula.kind != Formula::Kind::param ||
                    graph.ports_of(PlanValue::Kind::param).at(symbol.formula.a).is_size,
                "the result's shape depends on {0}, so declare it as param {0}: size", symbol.text);
    }
}

Bound Evaluator::operator_call(const Expression &call) {
    const Operator *op = operator_named(call.name.text);
    Scope scope;
    if (op == nullptr) {
        refuse_if_known(source_, call.name);
        scope.other_names = builtin_names();
        for (const auto &entry : frame_.module->functions) {
            scope.other_names.emplace_back(entry.first);
        }
        language::bind(source_, call.name, {}, scope);
        fail_unhandled();
    }
    // `like`, and a kernel or a matrix that is no constant, are tensors and not arguments.
    std::vector<Keyword> keywords;
    const std::string_view tensor_name = tensor_argument_of(*op);
    std::span<const Expression> positional = call.operands;
    const Expression *like = nullptr;
    const Expression *second = nullptr;
    if (!tensor_name.empty() && positional.size() == 2) {
        second = &positional[1];
        positional = positional.first(1);
    }
    for (const Keyword &keyword : call.keywords) {
        if (keyword.name.text == "like" && op == &describe::resize() && like == nullptr) {
            like = &keyword.value;
        } else if (keyword.name.text == tensor_name && second == nullptr) {
            second = &keyword.value;
        } else {
            keywords.push_back(keyword);
        }
    }
    std::optional<NodeId> given;
    if (second != nullptr) {
        const Bound found = value_in({}, *second);
        if (std::holds_alternative<Constant>(found)) {
            keywords.push_back({{std::string(tensor_name), second->name.span}, *second});
        } else {
            given = node_of(found, second->name);
        }
    }
    const auto is_given = [&](std::string_view name) {
        return std::ranges::count(keywords, name,
                                  [](const Keyword &one) { return one.name.text; }) > 0;
    };
    scope.value_for = [&](const Parameter &parameter, const Expression &written, BoundCall &bound) {
        return argument_for(parameter, written, bound);
    };
    scope.supplied = given ? tensor_name : "";
    BoundCall bound = language::bind(source_, call.name, keywords, scope);
    if (positional.size() > op->inputs.size()) {
        source_.fail(positional[op->inputs.size()].name.span,
                     "{} takes no more tensors, and other arguments are written NAME=VALUE",
                     call.name.text);
    }
    const std::vector<Bound> values = values_of(positional);
    if (op == &describe::convert() && values.size() == 1) {
        return converted(call.name, values[0],
                         element_type(bound.arguments.word("type")).value_or(ElementType::f32),
                         bound.arguments.flag("rescale") ? Function::rescale : Function::cast);
    }
    std::vector<NodeId> operands;
    for (const Bound &each : values) {
        operands.push_back(node_of(each, call.name));
    }
    // One plane has no layout.
    const bool takes_default = frame_.layout && !is_given("layout") &&
                               has_parameter(*op, "layout") && !operands.empty() &&
                               builder_[operands[0]].type.rank > 2;
    if (takes_default) {
        bound.arguments.set(bound.arguments.index_of("layout"),
                            Value::of_word(static_cast<int>(frame_.layout.value_or(Layout::nhwc))));
    }
    const std::optional<NodeId> model =
        like != nullptr ? std::optional(tensor_from(*like)) : std::nullopt;
    const std::vector<NodeId> nodes = at(call.name, call.name.text, [&] {
        if (model) {
            require(!is_given("size"), "it takes either size or like");
            const TensorType &type = builder_[*model].type;
            const ImageType image = image_type(
                type, "like", type.rank == 2 ? Layout::nhwc : layout_of(bound.arguments));
            bound.arguments.set(bound.arguments.index_of("size"),
                                Value::of_sizes(std::array{image.h, image.w}));
        }
        const OperatorCall made{.op = op,
                                .arguments = bound.arguments,
                                .params = bound.params,
                                .states_layout = takes_default || is_given("layout")};
        require(!given || !operands.empty(), "it needs an image");
        const std::vector<NodeId> results =
            !given ? builder_.call(made, operands)
                   : std::vector{(tensor_name == "kernel" ? convolved_with : warped_by)(
                         builder_, operands[0], *given, made)};
        if (std::ranges::any_of(op->parameters, &Parameter::is_size)) {
            require_fixed_shape(results[0]);
        }
        return results;
    });
    List all{.is_results = true};
    for (const NodeId node : nodes) {
        all.items.emplace_back(WholeTensor{node});
    }
    return nodes.size() == 1 ? all.items[0] : all;
}

} // namespace sylvite::language
