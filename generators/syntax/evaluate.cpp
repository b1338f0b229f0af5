#include "generators/syntax/evaluate.h"

#include <numbers>

namespace sylvite::language {
namespace {

// These bound the time and the stack that a text can take, however its functions call one another.
constexpr size_t kMostWeight = size_t{1} << 27;
constexpr int kDeepestEvaluation = 1024;

bool is_bare_word(std::string_view name) {
    return std::ranges::any_of(catalogue(), [&](const Operator *op) {
        return std::ranges::any_of(op->parameters, [&](const Parameter &parameter) {
            return parameter.choices != nullptr &&
                   std::ranges::count(parameter.choices->words, name) > 0;
        });
    });
}

} // namespace

Origin Evaluator::origin_of(const Name &name, std::string_view subject) const {
    if (&source_.file_of(name.span) == source_.files().data()) {
        return {std::string(subject), name.span, source_.line_of(name.span), frame_.calls};
    }
    return {frame_.function.empty() ? std::string(subject)
                                    : message("{} in {}", subject, frame_.function),
            frame_.place, source_.line_of(frame_.place), frame_.calls};
}

void Evaluator::spend(size_t weight, const Name &place) {
    spent_ += weight;
    if (spent_ > kMostWeight) {
        source_.fail(place.span, "unrolling this takes more than the limit of about {} steps",
                     kMostWeight / 128);
    }
}

Bound Evaluator::results(const Expression &written) {
    using Form = Expression::Kind;
    const Scoped depth(depth_, depth_ + 1);
    spend(128, written.name);
    if (depth_ > kDeepestEvaluation) {
        source_.fail(written.name.span,
                     "this and the calls that lead here chain more than the limit of {} operations",
                     kDeepestEvaluation);
    }
    switch (written.kind) {
    case Form::number: {
        const bool is_whole =
            written.name.text.find_first_not_of("0123456789") == std::string::npos &&
            std::abs(written.number) <= 0x1p53;
        return kept(Constant{{written.number}, {}, is_whole}, written.name);
    }
    case Form::list: {
        std::vector<Bound> items;
        {
            const Scoped lazy(mode_.is_eager, false);
            if (written.operands.size() == 1 && written.operands[0].kind == Form::comprehension) {
                const Scoped variables(variables_, variables_);
                unroll(written.operands[0], 0, items);
            } else {
                items = values_of(written.operands);
            }
        }
        return kept(listed(std::move(items), written.name), written.name);
    }
    case Form::results:
        return List{values_of(written.operands), true};
    case Form::name:
        return look_up(written.name);
    case Form::index:
        return subscript(written);
    case Form::call: {
        const auto &functions = frame_.module->functions;
        // `a ** b` is a call of pow, which a function of that name must not hide.
        if (const auto found = functions.find(written.name.text);
            found != functions.end() && source_.text(written.name.span) == written.name.text) {
            return call_function(found->second, written);
        }
        std::optional<Bound> found = builtin(written);
        return found ? std::move(*found) : operator_call(written);
    }
    case Form::comprehension:
        source_.fail(
            written.name.span,
            "a comprehension stands alone in a list, or in sum, mean, min, max, argmin or argmax");
    case Form::omitted:
        source_.fail(written.name.span, "an index is missing here");
    case Form::slice: // The parser makes these only as the entries of an index.
    case Form::ellipsis:
        source_.fail(written.name.span, "an element takes a whole number for each axis");
    }
    fail_unhandled();
}

Bound Evaluator::value(const Expression &written) {
    Bound found = results(written);
    if (const auto *list = std::get_if<List>(&found); list != nullptr && list->is_results) {
        source_.fail(written.name.span, "{0} gives {1} results: name each, as in a, b = {0}(...)",
                     written.name.text, list->items.size());
    }
    return found;
}

Bound Evaluator::value_in(const Mode &mode, const Expression &written) {
    const Scoped scoped(mode_, mode);
    return value(written);
}

Bound Evaluator::argument(const Expression &written) {
    const std::string &name = written.name.text;
    return written.kind == Expression::Kind::name && find(name) == nullptr &&
                   !sizes_.contains(name) && is_bare_word(name)
               ? Word{name}
               : value(written);
}

std::vector<Bound> Evaluator::values_of(std::span<const Expression> written) {
    std::vector<Bound> values;
    for (const Expression &operand : written) {
        values.push_back(value(operand));
    }
    return values;
}

const Bound *Evaluator::find(std::string_view name) const {
    for (const Names *names :
         {&variables_, &std::as_const(*frame_.values), &std::as_const(frame_.module->values)}) {
        if (const auto found = names->find(name); found != names->end()) {
            return &found->second;
        }
    }
    return nullptr;
}

Bound Evaluator::look_up(const Name &name) {
    if (const Bound *found = find(name.text)) {
        spend(weight_of(*found), name);
        return *found;
    }
    if (const auto size = sizes_.find(name.text);
        size != sizes_.end() && frame_.module == &modules_.at(0)) {
        return size->second;
    }
    if (name.text == "pi") {
        return Constant{{std::numbers::pi}};
    }
    if (name.text == "true" || name.text == "false") {
        return Constant::whole(name.text == "true" ? 1 : 0);
    }
    if (operator_named(name.text) != nullptr || frame_.module->functions.contains(name.text)) {
        source_.fail(name.span, "{0} is {1}: write {0}(x) or x | {0}", name.text,
                     operator_named(name.text) != nullptr ? "an operator" : "a function");
    }
    std::vector<std::string_view> known;
    for (const Names *names : {&std::as_const(variables_), &std::as_const(*frame_.values),
                               &std::as_const(frame_.module->values)}) {
        for (const auto &entry : *names) {
            known.emplace_back(entry.first);
        }
    }
    source_.fail(name.span, "nothing called {} comes before this{}", name.text,
                 suggestion(name.text, known));
}

Bound Evaluator::listed(std::vector<Bound> items, const Name &place) const {
    Bound made = list_of_items(std::move(items));
    if (const auto *list = std::get_if<List>(&made); list != nullptr && list->depth > kMaxNesting) {
        source_.fail(place.span, "lists are nested deeper than the limit of {}", kMaxNesting);
    }
    return made;
}

Bound Evaluator::kept(Bound value, const Name &place) {
    if (auto *constant = std::get_if<Constant>(&value); constant != nullptr && mode_.is_eager) {
        constant->node = node_of(value, place);
    }
    return value;
}

Size Evaluator::size_from(const Expression &written, Division division) {
    const std::optional<Size> size =
        as_size(value_in({.arithmetic = Arithmetic::integers, .division = division}, written));
    if (!size || (size->is_known() && std::abs(size->value()) > kMaxExtent)) {
        source_.fail(
            written.name.span,
            "a size is a whole number up to {}, or arithmetic on such numbers and named sizes",
            kMaxExtent);
    }
    return *size;
}

int64_t Evaluator::whole_number(const Expression &written) {
    const std::optional<Size> size = as_size(value_in({}, written));
    if (!size || !size->is_known() || std::abs(size->value()) > kMaxExtent) {
        source_.fail(written.name.span, "this must be a whole number within 2^30 of 0");
    }
    return size->value();
}

} // namespace sylvite::language
