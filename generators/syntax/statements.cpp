#include "generators/syntax/evaluate.h"
#include "generators/syntax/imports.h"

namespace sylvite::language {
namespace {

ElementType type_named(const Source &source, const Name &name) {
    std::vector<std::string_view> known;
    for (const ElementType type : kPipelineTypes) {
        if (known.emplace_back(name_of(type)) == name.text) {
            return type;
        }
    }
    source.fail(name.span, "the type is {}, but must be {}{}", name.text, join(known, " or "),
                suggestion(name.text, known));
}

bool is_constant(const Bound &value) {
    const auto *list = std::get_if<List>(&value);
    return list != nullptr ? std::ranges::all_of(list->items, is_constant)
                           : !std::holds_alternative<WholeTensor>(value) &&
                                 !std::holds_alternative<Element>(value);
}

// A long chain of calls is shown only by its ends.
constexpr int kCallsShownAtEachEnd = 4;

} // namespace

void Evaluator::run_pipeline() {
    module_of(0, {});
}

const Evaluator::Module &Evaluator::module_of(size_t file, const Name &import) {
    const auto [entry, is_new] = modules_.try_emplace(file);
    Module &module = entry->second;
    if (!is_new && !module.is_complete) {
        source_.fail(import.span, "{} imports itself, by way of this line",
                     source_.files()[file].name);
    }
    if (is_new) {
        module.statements = parse_pipeline(source_, file);
        const bool is_from_pipeline = &source_.file_of(import.span) == source_.files().data();
        const Scoped frame(frame_, {.module = &module,
                                    .values = &module.values,
                                    .place = is_from_pipeline ? import.span : frame_.place});
        run(module.statements, true);
        module.is_complete = true;
    }
    return module;
}

// A name that starts with an underscore stays within its module.
void Evaluator::import(const Name &name) {
    const Module &module = module_of(imported_file(source_, name), name);
    Module &own = *frame_.module;
    for (const auto &[text, value] : module.values) {
        // The pipeline's own inputs and sizes keep their names.
        if (!text.starts_with('_') && !own.values.contains(text) && !sizes_.contains(text)) {
            spend(weight_of(value), name);
            own.values.emplace(text, value);
        }
    }
    for (const auto &[text, function] : module.functions) {
        if (!text.starts_with('_')) {
            spend(weight_of(Bound()), name);
            own.functions.insert_or_assign(text, function);
        }
    }
}

std::optional<Bound> Evaluator::run(const std::vector<Statement> &statements, bool is_outermost) {
    const Scoped depth(depth_, depth_ + 1);
    for (const Statement &statement : statements) {
        if (std::optional<Bound> result = run(statement, is_outermost)) {
            return result;
        }
    }
    return std::nullopt;
}

std::optional<Bound> Evaluator::run(const Statement &statement, bool is_outermost) {
    using Form = Statement::Kind;
    const Name &name = statement.names[0];
    const bool is_pipeline = frame_.module == &modules_.at(0) && frame_.depth == 0;
    const bool declares = statement.kind == Form::input || statement.kind == Form::param;
    spend(128, name);
    if ((declares || statement.is_output) && !is_pipeline) {
        source_.fail(name.span, "only the pipeline itself has inputs, params and outputs, and no "
                                "function or imported file");
    }
    if (!is_outermost &&
        (declares || statement.kind == Form::import || statement.kind == Form::function)) {
        source_.fail(name.span, "an input, a param, an import or a def cannot stand within braces");
    }
    switch (statement.kind) {
    case Form::input:
        declare_input(statement);
        break;
    case Form::param:
        declare_param(statement);
        break;
    case Form::assignment: {
        const Scoped eager(mode_.is_eager, is_pipeline && is_outermost);
        List named{.is_results = true};
        for (const Name &each : statement.has_value() ? std::vector<Name>() : statement.names) {
            named.items.push_back(look_up(each));
        }
        assign(statement, statement.has_value()    ? results(statement.value)
                          : named.items.size() > 1 ? named
                                                   : named.items[0]);
        break;
    }
    case Form::constant: {
        const Expression &written = statement.value;
        const Bound found =
            written.kind == Expression::Kind::name ? argument(written) : results(written);
        if (!is_constant(found)) {
            source_.fail(name.span, "a const is made of literals, sizes and other consts");
        }
        assign(statement, found);
        break;
    }
    case Form::definition:
        assign(statement, WholeTensor{definition(statement)});
        break;
    case Form::scatter:
        assign(statement, WholeTensor{scatter(statement)});
        break;
    case Form::layout:
        frame_.layout =
            word_from({Expression::Kind::name, name}, "layout", {"nhwc", "nchw"}) == "nchw"
                ? Layout::nchw
                : Layout::nhwc;
        break;
    case Form::import:
        import(name);
        break;
    case Form::function:
        for (const Keyword &parameter : statement.keywords) {
            if (std::ranges::count(statement.keywords, parameter.name.text,
                                   [](const Keyword &one) { return one.name.text; }) > 1 ||
                statement.keywords.size() > kMaxArguments) {
                source_.fail(parameter.name.span,
                             "a function has up to {} parameters, each with a name of its own",
                             kMaxArguments);
            }
        }
        frame_.module->functions.insert_or_assign(
            name.text, UserFunction{&statement, frame_.module, frame_.layout});
        break;
    case Form::loop:
        return loop(statement);
    case Form::branch:
        return run(holds(statement.value) ? statement.body : statement.otherwise, false);
    case Form::result: {
        if (frame_.depth == 0) {
            source_.fail(name.span,
                         "return stands within a function: a pipeline's results are its outputs");
        }
        const Expression &written = statement.value;
        return written.kind == Expression::Kind::name ? argument(written) : results(written);
    }
    }
    return std::nullopt;
}

std::optional<Bound> Evaluator::loop(const Statement &statement) {
    for (const Bound &item : iterated(statement.value)) {
        frame_.values->insert_or_assign(statement.names[0].text, item);
        if (std::optional<Bound> result = run(statement.body, false)) {
            return result;
        }
    }
    return std::nullopt;
}

bool Evaluator::holds(const Expression &condition) {
    const Bound found = value_in({}, condition);
    const auto *constant = std::get_if<Constant>(&found);
    if (constant == nullptr || !constant->is_number()) {
        wants_unrolling_ = true;
        source_.fail(condition.name.span, "this condition is decided when compiling, so it must be "
                                          "a constant: use select for any other");
    }
    return constant->values[0] != 0;
}

void Evaluator::declare_input(const Statement &statement) {
    const Name &name = statement.names[0];
    TensorType type{.type = type_named(source_, statement.type)};
    // Within an input's shape a size is never hidden, and only a const can stand in for one.
    Names visible;
    for (const std::string &text : consts_) {
        if (const Bound *value = find(text);
            value != nullptr && as_size(*value) && !sizes_.contains(text)) {
            visible.emplace(text, *value);
        }
    }
    for (const Expression &written : statement.sizes) {
        if (type.rank == kMaxPipelineRank) {
            source_.fail(written.name.span, "the limit is {} axes", kMaxPipelineRank);
        }
        const std::string &text = written.name.text;
        if (written.kind == Expression::Kind::name && !sizes_.contains(text) &&
            !visible.contains(text)) {
            sizes_.emplace(text, builder_.free_size(text, type.rank));
        }
        visible.insert(sizes_.begin(), sizes_.end());
        for (std::vector<const Expression *> pending{&written}; !pending.empty();) {
            const Expression &part = *pending.back();
            pending.pop_back();
            if (part.kind == Expression::Kind::name && !visible.contains(part.name.text)) {
                source_.fail(part.name.span, "a size is a whole number, a name, or arithmetic on "
                                             "names that earlier axes have");
            }
            std::ranges::transform(part.operands, std::back_inserter(pending),
                                   [](const Expression &one) { return &one; });
        }
        const Scoped variables(variables_, visible);
        const Size size = type.extents[type.rank++] = size_from(written);
        if (size.is_known() && size.value() < 1) {
            source_.fail(written.name.span, "the size is {}, but must be from 1 to {}", size,
                         kMaxExtent);
        }
    }
    frame_.values->insert_or_assign(
        name.text, WholeTensor{at(name, "input", [&] { return builder_.input(name.text, type); })});
}

void Evaluator::declare_param(const Statement &statement) {
    const Name &name = statement.names[0];
    const bool is_size = statement.type.text == "size";
    const ElementType type = is_size ? ElementType::i64 : type_named(source_, statement.type);
    if (is_half(type)) {
        source_.fail(statement.type.span, "halves are for tensors: make this param an f32");
    }
    double fallback = NAN;
    if (statement.has_value()) {
        const Bound found = value_in({}, statement.value);
        const auto *constant = std::get_if<Constant>(&found);
        fallback = constant != nullptr ? constant->values[0] : NAN;
        if (constant == nullptr || !constant->is_number() || !encode(fallback, type) ||
            (is_size && (fallback < 1 || fallback > kMaxExtent))) {
            source_.fail(statement.value.name.span, "the default must be {}",
                         is_size ? message("a whole number from 1 to {}", kMaxExtent)
                                 : message("a number that {} holds", type));
        }
    }
    if (is_size && sizes_.contains(name.text)) {
        source_.fail(name.span,
                     "{} is already a size: declare the param before the input that uses it",
                     name.text);
    }
    frame_.values->insert_or_assign(
        name.text, at(name, "param", [&]() -> Bound {
            if (is_size) {
                return sizes_.emplace(name.text, builder_.size_param(name.text, fallback))
                    .first->second;
            }
            return WholeTensor{builder_.param(name.text, type, fallback)};
        }));
}

void Evaluator::assign(const Statement &statement, const Bound &value) {
    const std::vector<Name> &names = statement.names;
    std::vector<Bound> values{value};
    if (const auto *list = std::get_if<List>(&value);
        list != nullptr && (list->is_results || names.size() > 1)) {
        values = list->items;
    } else if (const auto *constant = std::get_if<Constant>(&value);
               constant != nullptr && !constant->is_number() && names.size() > 1) {
        values = items_of(*constant);
    }
    if (values.size() != names.size()) {
        source_.fail(names[0].span, "this gives {} result{}, but has {} name{}", values.size(),
                     values.size() == 1 ? "" : "s", names.size(), names.size() == 1 ? "" : "s");
    }
    for (size_t i = 0; i < names.size(); ++i) {
        const Name &name = names[i];
        // A reduction of whole tensors is computed once, however often its name is used.
        if (const auto *element = std::get_if<Element>(&values[i]);
            element != nullptr && builder_.terms[element->term].variables.empty() &&
            builder_.terms[element->term].strength == Term::Strength::tensor &&
            !mode_.is_in_definition) {
            values[i] = WholeTensor{node_of(values[i], name)};
        }
        if (statement.is_output) {
            const NodeId node = node_of(values[i], name);
            at(name, "output", [&] { builder_.output(name.text, node); });
        } else if (const auto *tensor = std::get_if<WholeTensor>(&values[i]);
                   tensor != nullptr && builder_[tensor->node].name.empty()) {
            builder_[tensor->node].name = name.text;
        }
        if (statement.kind == Statement::Kind::constant) {
            consts_.insert(name.text);
        }
        frame_.values->insert_or_assign(name.text, std::move(values[i]));
    }
}

Bound Evaluator::call_function(const UserFunction &function, const Expression &call) {
    const std::vector<Keyword> &parameters = function.statement->keywords;
    std::vector<std::string_view> names;
    for (const Keyword &parameter : parameters) {
        names.emplace_back(parameter.name.text);
    }
    const std::vector<const Expression *> given = arguments_of(call, names, 0);
    const Scoped lazy(mode_.is_eager, false);
    const bool is_standard = source_.file_of(function.statement->names[0].span).is_standard;
    Names locals;
    for (size_t i = 0; i < parameters.size(); ++i) {
        if (given[i] != nullptr) {
            locals.emplace(names[i], argument(*given[i]));
        } else if (names[i] == "layout" && is_standard && frame_.layout) {
            // A standard function takes the default layout as an operator does.
            locals.emplace(names[i], Word{frame_.layout == Layout::nchw ? "nchw" : "nhwc"});
        } else if (parameters[i].value.kind == Expression::Kind::omitted) {
            source_.fail(call.name.span, "{} needs {}", call.name.text, names[i]);
        }
    }
    if (frame_.depth == kMaxCallDepth) {
        source_.fail(call.name.span, "functions call one another deeper than the limit of {}",
                     kMaxCallDepth);
    }
    const bool is_from_pipeline = &source_.file_of(call.name.span) == source_.files().data();
    const std::string line = message("{}{}, called at {}", kChainStart, call.name.text,
                                     source_.place_of(call.name.span));
    const std::string outer = frame_.calls != nullptr ? *frame_.calls : "";
    const int depth = frame_.depth + 1;
    const Scoped variables(variables_, {});
    const Scoped frame(frame_, {.module = function.module,
                                .values = &locals,
                                .layout = function.layout,
                                .depth = depth,
                                .calls = std::make_shared<const std::string>(
                                    depth <= 2 * kCallsShownAtEachEnd ? line + outer : outer),
                                .place = is_from_pipeline ? call.name.span : frame_.place,
                                .function = is_from_pipeline ? call.name.text : frame_.function});
    std::optional<Bound> result;
    try {
        for (size_t i = 0; i < parameters.size(); ++i) {
            if (!locals.contains(names[i])) {
                locals.emplace(names[i], argument(parameters[i].value));
            }
        }
        result = run(function.statement->body, false);
        if (!result) {
            source_.fail(function.statement->names[0].span, "{} ends without a return",
                         call.name.text);
        }
    } catch (const SourceError &error) {
        const std::string_view text = error.what();
        constexpr int kLinesOfRefusal = 2;
        const bool is_shown =
            depth <= kCallsShownAtEachEnd ||
            std::ranges::count(text, '\n') < kLinesOfRefusal + kCallsShownAtEachEnd;
        throw SourceError(error.status(),
                          std::string(text) + (is_shown                ? line
                                               : text.ends_with("...") ? ""
                                                                       : "\n  ..."));
    }
    return std::move(*result);
}

} // namespace sylvite::language
