// Definitions by index, scatters, and comprehensions. A comprehension stays a loop in a reduction
// or a scatter, and is unrolled in a list.
#include "generators/graph/arithmetic.h"
#include "generators/syntax/evaluate.h"

namespace sylvite::language {
namespace {

bool is_range(const Expression &written) {
    return written.kind == Expression::Kind::call && written.name.text == "range";
}

} // namespace

// Returns the start, the count and the step.
std::array<Size, 3> Evaluator::range_of(const Expression &call) {
    const std::vector<Expression> &given = call.operands;
    if (given.empty() || given.size() > 3 || !call.keywords.empty()) {
        source_.fail(call.name.span, "range takes a stop, or a start, a stop and perhaps a step");
    }
    const auto bound = [&](const Expression &written) {
        const Bound found =
            value_in({.arithmetic = Arithmetic::integers, .division = Division::floored}, written);
        const std::optional<Size> size = as_size(found);
        if (std::holds_alternative<Element>(found) && !size) {
            source_.fail(written.name.span, "a bound is made of whole numbers and sizes: take the "
                                            "widest range, and leave out the rest with if");
        }
        return size && !size->is_known() ? *size : size_from(written);
    };
    const Size start = given.size() > 1 ? bound(given[0]) : 0;
    const Size stop = bound(given[given.size() > 1 ? 1 : 0]);
    const int64_t step = given.size() > 2 ? whole_number(given[2]) : 1;
    if (step == 0) {
        source_.fail(given[2].name.span, "the step of a range cannot be 0");
    }
    return at(call.name, "range", [&] {
        Size count = ceil_div(step > 0 ? stop - start : start - stop, std::abs(step));
        count = builder_.terms.bounds_of(count).low >= 0 ? count : max(count, 0);
        if (builder_.terms.bounds_of(count).high > kMaxExtent) {
            require_supported(count <= kMaxExtent, "it has {} steps, but the limit is {}", count,
                              kMaxExtent);
        }
        return std::array<Size, 3>{start, count, step};
    });
}

std::vector<Bound> Evaluator::iterated(const Expression &written) {
    const auto count_iterations = [&](int64_t count) {
        iterations_ += count;
        if (iterations_ > kMaxIterations) {
            source_.fail(written.name.span,
                         "the loops unroll past the limit of {} iterations in all", kMaxIterations);
        }
    };
    std::vector<Bound> items;
    if (is_range(written)) {
        const auto [start, count, step] = range_of(written);
        if (!start.is_known() || !count.is_known()) {
            source_.fail(written.name.span, "this loop is unrolled, so its range must be constant");
        }
        count_iterations(count.value());
        for (int64_t i = 0; i < count.value(); ++i) {
            items.emplace_back(Constant::whole(start.value() + i * step.value()));
        }
        return items;
    }
    const Bound found = value_in({}, written);
    if (const auto *constant = std::get_if<Constant>(&found);
        constant != nullptr && !constant->is_number()) {
        items = items_of(*constant);
    } else if (const auto *list = std::get_if<List>(&found)) {
        items = list->items;
    } else {
        source_.fail(written.name.span, "a for runs over a range or a list");
    }
    count_iterations(std::ssize(items));
    return items;
}

void Evaluator::unroll(const Expression &comprehension, size_t clause, std::vector<Bound> &items) {
    if (clause == comprehension.keywords.size()) {
        items.push_back(value(comprehension.operands[0]));
        return;
    }
    const auto &[variable, written] = comprehension.keywords[clause];
    if (variable.text.empty()) {
        if (holds(written)) {
            unroll(comprehension, clause + 1, items);
        }
        return;
    }
    for (const Bound &item : iterated(written)) {
        variables_.insert_or_assign(variable.text, item);
        unroll(comprehension, clause + 1, items);
    }
}

// Extents are evaluated before any index is bound, so that t[h: h] works.
std::vector<TermId> Evaluator::bind_indices(const Statement &statement) {
    std::vector<TermId> indices;
    for (const auto &[name, written] : statement.keywords) {
        if (indices.size() == kMaxPipelineRank) {
            source_.fail(name.span, "the limit is {} axes", kMaxPipelineRank);
        }
        const Size extent = size_from(written);
        indices.push_back(at(written.name, statement.names[0].text, [&] {
            const Range range = builder_.terms.bounds_of(extent);
            const int64_t least = extent.is_known() ? 1 : 0;
            if (range.low < static_cast<double>(least) || range.high > kMaxExtent) {
                require(extent >= least && extent <= kMaxExtent,
                        "the extent of {} is {}, but must be from {} to {}", name.text, extent,
                        least, kMaxExtent);
            }
            return builder_.terms.variable(extent);
        }));
    }
    for (size_t axis = 0; axis < indices.size(); ++axis) {
        const Name &name = statement.keywords[axis].name;
        if (std::ranges::any_of(
                std::span(statement.keywords).first(axis),
                [&](const Keyword &earlier) { return earlier.name.text == name.text; })) {
            source_.fail(name.span, "{} names two axes", name.text);
        }
        variables_.insert_or_assign(name.text, Element{indices[axis]});
    }
    return indices;
}

Evaluator::Loops Evaluator::bind_loops(const Expression &comprehension) {
    Terms &terms = builder_.terms;
    Loops loops;
    for (const auto &[name, written] : comprehension.keywords) {
        if (name.text.empty()) {
            const TermId truth = term_of(truth_of(name, value(written)), written.name);
            loops.condition = loops.condition ? terms.both(*loops.condition, truth) : truth;
            continue;
        }
        if (!is_range(written)) {
            wants_unrolling_ = true;
            source_.fail(written.name.span, "this for must run over a range, as in range(3)");
        }
        const auto [start, count, step] = range_of(written);
        at(name, "range", [&] {
            const TermId variable = loops.variables.emplace_back(terms.variable(count));
            const TermId offset = terms.times(variable, terms.size(step));
            variables_.insert_or_assign(name.text, Element{terms.plus(offset, terms.size(start))});
        });
    }
    return loops;
}

void Evaluator::require_closed(TermId id, const std::vector<TermId> &variables,
                               const Name &place) const {
    for (const TermId variable : builder_.terms[id].variables) {
        if (std::ranges::count(variables, variable) == 0) {
            source_.fail(place.span,
                         "{} is a whole tensor, so it cannot depend on an index of the definition "
                         "that calls this",
                         place.text);
        }
    }
}

NodeId Evaluator::definition(const Statement &statement) {
    const Name &name = statement.names[0];
    const Scoped variables(variables_, variables_);
    const Scoped mode(mode_, {.is_in_definition = true});
    const std::vector<TermId> indices = bind_indices(statement);
    const Expression &written = statement.value;
    const Bound found = value(written);
    TermId element = term_of(found, written.name);
    require_closed(element, indices, name);
    return at(name, name.text, [&] {
        // A plain number is a float here, as it is where it stands for a whole tensor.
        element = std::holds_alternative<Constant>(found)
                      ? builder_.terms.converted(element, ElementType::f32)
                      : builder_.terms.settled(element);
        return builder_.defined(indices, element);
    });
}

NodeId Evaluator::scatter(const Statement &statement) {
    Terms &terms = builder_.terms;
    const Name &name = statement.names[0];
    const Scoped variables(variables_, variables_);
    const Scoped mode(mode_, {.is_in_definition = true});
    const std::vector<TermId> indices = bind_indices(statement);
    const Expression &comprehension = statement.value;
    const Loops loops = bind_loops(comprehension);
    const std::vector<Expression> &parts = comprehension.operands[0].operands;
    if (parts.size() - 1 > indices.size()) {
        source_.fail(parts[indices.size() + 1].name.span, "{} has {} axes, but the target has {}",
                     name.text, indices.size(), parts.size() - 1);
    }
    // Axes that the target leaves out collect by themselves.
    Deposit deposit{indices, term_of(value(parts[0]), parts[0].name)};
    Substitution scattered;
    for (size_t axis = 0; axis + 1 < parts.size(); ++axis) {
        const Expression &written = parts[axis + 1];
        const Bound target =
            value_in({.arithmetic = Arithmetic::integers, .is_in_definition = true}, written);
        if (!is_integral(target) && !as_size(target)) {
            source_.fail(written.name.span, "a target must be an integer: round it with floor");
        }
        deposit.targets[axis] = is_integral(target) ? term_of(target, written.name)
                                                    : terms.size(as_size(target).value_or(0));
        if (deposit.targets[axis] != indices[axis]) {
            scattered[indices[axis]] = deposit.targets[axis];
        }
    }
    std::vector<TermId> known = loops.variables;
    std::ranges::copy_if(indices, std::back_inserter(known),
                         [&](TermId index) { return !scattered.contains(index); });
    for (size_t axis = 0; axis + 1 < parts.size(); ++axis) {
        for (const auto &[index, target] : scattered) {
            if (terms[deposit.targets[axis]].depends_on(index)) {
                source_.fail(parts[axis + 1].name.span,
                             "a target cannot depend on an index that a target chooses");
            }
        }
        require_closed(deposit.targets[axis], known, name);
    }
    return at(name, name.text, [&] {
        const ElementType own = terms[deposit.amount].type;
        const ElementType type = is_integer(own) ? ElementType::i64 : real_of(own);
        deposit.amount =
            loops.condition ? terms.masked(*loops.condition, deposit.amount) : deposit.amount;
        deposit.amount = terms.converted(terms.substituted(deposit.amount, scattered), type);
        require_closed(deposit.amount, known, name);
        return builder_.accumulated(indices, type, {{deposit, loops.variables}});
    });
}

// A comprehension over whole tensors, or over the items of a list, cannot stay a loop. It is
// unrolled if its ranges are constant.
Bound Evaluator::reduce(const Name &name, std::optional<Reduction> reduction,
                        const Expression &comprehension) {
    const Scoped variables(variables_, variables_);
    const Scoped mode(mode_, {.arithmetic = mode_.arithmetic, .is_in_definition = true});
    const Names outer = variables_;
    try {
        wants_unrolling_ = false;
        const Loops loops = bind_loops(comprehension);
        const Expression &written = comprehension.operands[0];
        const TermId element = term_of(value(written), written.name);
        return Element{at(name, name.text, [&] {
            Terms &terms = builder_.terms;
            return reduction ? terms.reduced(*reduction, loops.variables, element, loops.condition)
                             : terms.mean(loops.variables, element, loops.condition);
        })};
    } catch (const SourceError &) {
        if (!wants_unrolling_ || reduction >= Reduction::argmin) {
            throw;
        }
        variables_ = outer;
        std::vector<Bound> items;
        try {
            unroll(comprehension, 0, items);
        } catch (const SourceError &) {
            items.clear();
        }
        if (items.empty()) {
            throw;
        }
        const Function function = reduction == Reduction::min   ? Function::min
                                  : reduction == Reduction::max ? Function::max
                                                                : Function::add;
        Bound total = items[0];
        for (const Bound &item : std::span(items).subspan(1)) {
            total = apply(name, function, {total, item});
        }
        return reduction
                   ? total
                   : apply(name, Function::divide, {total, Constant::whole(std::ssize(items))});
    }
}

} // namespace sylvite::language
