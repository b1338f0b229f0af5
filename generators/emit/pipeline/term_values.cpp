#include "generators/emit/pipeline/term_values.h"

#include "generators/algorithms/exact_integers.h"
#include "generators/emit/pipeline/functions.h"
#include "schedules/stages/calls.h"

namespace sylvite::aot {
namespace {

using language::Function;
using language::kInt32Range;
using language::Range;
using language::Reduction;
using language::Term;
using language::TermId;

// Loops are written out from the innermost, up to this many steps and operations. Weights that are
// constants then become literals, which the rewrites need. Compile time stops growing there.
constexpr double kMostUnrolledSteps = 81;
constexpr double kMostUnrolledOperations = 330;

Type integer_type(const Range &range) {
    return Halide::Int(range.is_within(kInt32Range) ? 32 : 64);
}

Type type_of(const Term &term) {
    return term.type == ElementType::i64 ? integer_type(term.range) : held_type(term.type);
}

Type sum_type(const Term &term) {
    return !is_integer(term.type)                  ? type_of(term)
           : term.range.is_within({0, 65535})      ? Halide::UInt(16)
           : term.range.is_within({-32768, 32767}) ? Halide::Int(16)
                                                   : type_of(term);
}

bool is_function(const Term &term, Function function) {
    return term.kind == Term::Kind::function && term.function == function;
}

bool is_truth(const Term &term) {
    return is_integer(term.type) && term.range.is_within({0, 1});
}

// Takes `so_far` through one more element or partial total. An arg-min or arg-max has the position
// and then the extreme. Halide misses that a strict comparison reads the tuple that it updates, so
// in the other order the position would be chosen by the new extreme.
Totals combined(Reduction reduction, const Totals &so_far, const Totals &next, bool is_in_order) {
    if (reduction < Reduction::argmin) {
        return {reduction == Reduction::min   ? lesser_of(so_far[0], next[0])
                : reduction == Reduction::max ? greater_of(so_far[0], next[0])
                : next[0].type().is_float()   ? exactly(ir::Call::strict_add, so_far[0], next[0])
                                              : so_far[0] + next[0]};
    }
    // NaN wins, as in NumPy.
    const Expr &best = so_far[1];
    const Expr &rival = next[1];
    Expr wins = (reduction == Reduction::argmin ? is_less(rival, best) : is_less(best, rival)) ||
                (is_not_number(rival) && !is_not_number(best));
    if (!is_in_order) {
        wins = wins || ((is_equal(rival, best) || is_not_number(rival)) && next[0] < so_far[0]);
    }
    return {select(wins, next[0], so_far[0]), choose(wins, rival, best)};
}

} // namespace

TermWriter::TermWriter(const NodeUse &use, const Bindings &loops)
    : use_(use), definition_(*use.node.definition), reader_(use), iterations_{{loops}} {
    const std::array axes{x, y, c, n};
    for (int axis = 0; axis < use.node.type.rank; ++axis) {
        iterations_[0].bound[definition_.indices[axis]] =
            axes.at(fusion::dimension_of(use.axis_map, axis));
    }
}

TermId TermWriter::index_along(int dimension) const {
    const int axis = use_.axis_map.at(dimension);
    return axis >= 0 ? definition_.indices[axis] : -1;
}

TermWriter::Iteration &TermWriter::home_of(TermId id) {
    return *std::ranges::find_if(iterations_.rbegin(), iterations_.rend() - 1,
                                 [&](const Iteration &one) {
                                     return std::ranges::any_of(one.bound, [&](const auto &entry) {
                                         return definition_[id].depends_on(entry.first);
                                     });
                                 });
}

Expr TermWriter::value(TermId id) {
    Iteration &home = home_of(id);
    if (!home.values.contains(id)) {
        const Expr made =
            definition_[id].kind == Term::Kind::variable ? home.bound.at(id) : tabulated(id);
        home.values[id] = cast(type_of(definition_[id]), made);
    }
    return home.values[id];
}

Expr TermWriter::truth(TermId id) {
    Iteration &home = home_of(id);
    if (!home.truths.contains(id)) {
        const Expr made = computed_truth(id);
        home.truths[id] = made;
    }
    return home.truths[id];
}

bool TermWriter::is_costly(TermId id) const {
    const Term &term = definition_[id];
    const bool divides =
        is_function(term, Function::floor_divide) || is_function(term, Function::remainder);
    const bool is_slow =
        term.kind == Term::Kind::function &&
        (is_integer(term.type)
             ? (divides && definition_[term.operands[1]].kind != Term::Kind::number)
             : !traits_of(term.function).keeps_integers &&
                   typing_of(term.function) == language::Typing::real &&
                   term.function != Function::divide);
    return !term.variables.empty() && term.depth <= 12 &&
           (is_slow ||
            std::ranges::any_of(term.operands, [&](TermId operand) { return is_costly(operand); }));
}

// What depends on the column alone is the same in every row, so if it is costly it is looked up. In
// flat rows the same goes for the channel, which has no axis of its own there.
Expr TermWriter::tabulated(TermId id) {
    const Term &term = definition_[id];
    if (is_in_table_ || term.variables.size() != 1 ||
        use_.node.kind != language::Node::Kind::definition) {
        return computed(id);
    }
    const TermId variable = term.variables[0];
    const auto within_table = [&](const Expr &index) {
        is_in_table_ = true;
        iterations_.push_back({{{variable, index}}});
        const Expr made = value(id);
        iterations_.pop_back();
        is_in_table_ = false;
        return made;
    };
    if (use_.vector_axis == VectorAxis::flat && variable == index_along(fusion::kC) &&
        term.kind != Term::Kind::reduction) {
        return per_channel(use_.pixel, within_table);
    }
    if (variable == index_along(fusion::kX) && index_along(fusion::kY) >= 0 && !term.reads_data &&
        !definition_.has_loops() && is_costly(id) && !use_.target.has_gpu_feature()) {
        Func table("per_column");
        table(x) = within_table(x);
        // The clamp tells Halide the bounds of an index that is looked up.
        return is_integer(term.type) ? clamp(table(x), number(type_of(term), term.range.low),
                                             number(type_of(term), term.range.high))
                                     : table(x);
    }
    return computed(id);
}

Expr TermWriter::computed(TermId id) {
    const Term &term = definition_[id];
    switch (term.kind) {
    case Term::Kind::number:
        return is_half(term.type) ? number(term.type, term.number)
                                  : number(type_of(term), term.number);
    case Term::Kind::size:
        return use_.scalars.size(term.size);
    case Term::Kind::read:
        return read(term, std::nullopt);
    case Term::Kind::function:
        return function(term);
    case Term::Kind::reduction:
        return reduction(term);
    case Term::Kind::variable: // It is bound.
        break;
    }
    language::fail_unhandled();
}

Expr TermWriter::read(const Term &term, std::optional<Type> real) {
    std::vector<Expr> indices;
    for (const TermId index : term.operands) {
        const bool is_flat_channel = use_.vector_axis == VectorAxis::flat &&
                                     index == index_along(fusion::kC) && !is_in_table_;
        const Expr own = is_flat_channel
                             ? per_channel(use_.pixel, [](const Expr &channel) { return channel; })
                             : value(index);
        indices.push_back(cast(integer_type(definition_[index].range), own));
    }
    return reader_.read(term, indices, real);
}

bool TermWriter::is_phase(TermId id) const {
    const Term &term = definition_[id];
    return is_function(term, Function::remainder) && !term.reads_data && !is_in_table_ &&
           term.variables == std::vector{index_along(fusion::kX)} &&
           !use_.target.has_gpu_feature() && !use_.node.has_own_loops();
}

// Halide would compute the columns of each phase apart, which takes a shuffle for every load. A row
// of phases in memory leaves it one blend.
Expr TermWriter::phase(TermId id) {
    if (!phases_.contains(id)) {
        phases_[id] = Func(std::string(stages::kColumnPhase));
        phases_[id](x) = cast<uint8_t>(value(id));
    }
    return phases_[id](x);
}

Expr TermWriter::computed_truth(TermId id) {
    const Term &term = definition_[id];
    if (term.kind == Term::Kind::function &&
        typing_of(term.function) == language::Typing::comparison) {
        const Term &a = definition_[term.operands[0]];
        const Term &b = definition_[term.operands[1]];
        if (term.function == Function::equal && is_truth(a) && b.kind == Term::Kind::number &&
            b.number == 0) {
            return !truth(term.operands[0]);
        }
        const bool are_bytes =
            is_integer(a.type) && is_integer(b.type) && hull(a.range, b.range).is_within({0, 255});
        const Type type = are_bytes                  ? Halide::UInt(8)
                          : type_of(a) == type_of(b) ? type_of(a)
                                                     : integer_type(hull(a.range, b.range));
        const auto side = [&](TermId operand) {
            return cast(type, are_bytes && is_phase(operand) ? phase(operand) : value(operand));
        };
        return compared(term.function, side(term.operands[0]), side(term.operands[1]));
    }
    const bool joins =
        (is_function(term, Function::min) || is_function(term, Function::max)) &&
        std::ranges::all_of(term.operands, [&](TermId one) { return is_truth(definition_[one]); });
    if (joins) {
        const Expr a = truth(term.operands[0]);
        const Expr b = truth(term.operands[1]);
        return term.function == Function::min ? a && b : a || b;
    }
    const Expr own = is_truth(term) && is_phase(id) ? phase(id) : value(id);
    return !is_equal(own, ir::make_zero(own.type()));
}

Expr TermWriter::integer_function(const Term &term) {
    Range all = term.range;
    for (const TermId operand : term.operands) {
        all = hull(all, definition_[operand].range);
    }
    const bool may_overflow = term.range.magnitude() >= 0x1p63;
    const Expr a = cast(integer_type(all), value(term.operands.front()));
    const Expr b = cast(integer_type(all), value(term.operands.back()));
    const auto safe = [&](const Expr &operand) {
        return may_overflow ? within_62_bits(operand) : operand;
    };
    const bool may_be_negative = definition_[term.operands.back()].range.low < 0;
    using enum Function;
    const Function function = term.function;
    if (function == floor_divide || function == remainder) {
        const bool negates_far = may_be_negative && all.magnitude() >= 0x1p63;
        const Type type =
            may_be_negative ? integer_type(hull(all, {0, all.magnitude()})) : a.type();
        const auto fitted = [&](const Expr &operand) {
            return negates_far ? within_62_bits(operand) : Halide::cast(type, operand);
        };
        return (function == remainder ? floored_remainder : algorithm::floored_quotient)(
            fitted(a), fitted(b), may_be_negative);
    }
    return function == add        ? safe(a) + safe(b)
           : function == subtract ? safe(a) - safe(b)
           : function == multiply ? (may_overflow ? saturating_product(a, b) : a * b)
           : function == negate   ? -safe(a)
           : function == abs      ? Halide::max(safe(a), -safe(a))
           : function == min      ? Halide::min(a, b)
           : function == max      ? Halide::max(a, b)
                                  : a;
}

Expr TermWriter::function(const Term &term) {
    const Term &last = definition_[term.operands.back()];
    const language::Typing typing = typing_of(term.function);
    const TermId id = static_cast<TermId>(&term - definition_.terms.data());
    if (typing == language::Typing::comparison) {
        return select(truth(id), cast<uint8_t>(1), cast<uint8_t>(0));
    }
    if (term.function == Function::select) {
        const Expr condition = truth(term.operands[0]);
        const Expr a = cast(type_of(term), value(term.operands[1]));
        const Expr b = cast(type_of(term), value(term.operands[2]));
        return a.type().is_float() && definition_[term.operands[0]].reads_data
                   ? choose(condition, a, b)
                   : select(condition, a, b);
    }
    if (term.function == Function::cast && term.number > 0) {
        return as_index(value(term.operands[0]), term.number);
    }
    if (term.type == ElementType::i64 && is_integer(last.type) &&
        term.function != Function::rescale) {
        return integer_function(term);
    }
    if (term.function == Function::cast && last.kind == Term::Kind::read && !is_half(last.type) &&
        held_type(term.type).is_float() &&
        reader_.form_of(last.tensor) == fusion::ReadForm::window) {
        return read(last, held_type(term.type));
    }
    std::vector<Expr> operands;
    for (const TermId operand : term.operands) {
        operands.push_back(value(operand));
    }
    if (term.function == Function::rescale) {
        operands[0] = cast(held_type(last.type), operands[0]);
    }
    return applied({term.function, last.type, term.type, operands,
                    last.kind == Term::Kind::number ? std::optional(last.number) : std::nullopt},
                   use_.target);
}

size_t TermWriter::first_unrolled(const Term &term) const {
    const std::span<const TermId> loops = term.loops();
    double operations = 1;
    for (const Term &part : definition_.terms) {
        if (std::ranges::none_of(loops, [&](TermId loop) { return part.depends_on(loop); })) {
            continue;
        }
        if (part.kind == Term::Kind::reduction) {
            return loops.size();
        }
        const bool is_slow = part.kind == Term::Kind::function &&
                             !traits_of(part.function).keeps_integers &&
                             typing_of(part.function) == language::Typing::real;
        const bool is_gather =
            part.kind == Term::Kind::read && std::ranges::any_of(part.operands, [&](TermId index) {
                return definition_[index].reads_data;
            });
        operations += part.type == ElementType::i64 && !part.reads_data ? 0
                      : is_slow || is_gather                            ? 8
                                                                        : 1;
    }
    double steps = 1;
    size_t first = loops.size();
    for (; first > 0 && definition_[loops[first - 1]].size.is_known(); --first) {
        steps *= static_cast<double>(definition_[loops[first - 1]].size.value());
        if (steps > kMostUnrolledSteps || steps * operations > kMostUnrolledOperations ||
            steps == 0) {
            break;
        }
    }
    return first;
}

// `so_far` is empty before the first element.
std::vector<Expr> TermWriter::step(const Term &term, TermId element,
                                   const std::vector<Expr> &so_far) {
    const Expr next =
        term.reduction == Reduction::sum ? cast(sum_type(term), value(element)) : value(element);
    if (term.reduction < Reduction::argmin) {
        return so_far.empty() ? Totals{next} : combined(term.reduction, so_far, {next}, true);
    }
    Expr position = ir::make_zero(type_of(term));
    for (const TermId loop : term.has_position ? std::span<const TermId>() : term.loops()) {
        position = position * use_.scalars.size(definition_[loop].size) + value(loop);
    }
    position = term.has_position ? cast(type_of(term), value(term.operands[1])) : position;
    return so_far.empty() ? Totals{position, next}
                          : combined(term.reduction, so_far, {position, next}, !term.has_position);
}

std::vector<Expr> TermWriter::unrolled(const Term &term, TermId element, size_t first,
                                       std::vector<Expr> so_far) {
    if (first == term.loops().size()) {
        return step(term, element, so_far);
    }
    const TermId loop = term.loops()[first];
    for (int i = 0; i < definition_[loop].size.value(); ++i) {
        iterations_.push_back({{{loop, i}}});
        so_far = unrolled(term, element, first + 1, std::move(so_far));
        iterations_.pop_back();
    }
    return so_far;
}

Totals TermWriter::start_of(const Term &term, TermId element) const {
    const Type type =
        term.reduction == Reduction::sum ? sum_type(term) : type_of(definition_[element]);
    const bool is_least = term.reduction == Reduction::min || term.reduction == Reduction::argmin;
    Totals start{term.reduction == Reduction::sum ? ir::make_zero(type)
                 : is_least                       ? type.max()
                                                  : type.min()};
    if (term.reduction >= Reduction::argmin) {
        start.insert(start.begin(),
                     term.has_position ? type_of(term).max() : ir::make_zero(type_of(term)));
    }
    return start;
}

Expr TermWriter::reduction_in_lanes(const Term &term, size_t looped, const LaneChoice &choice) {
    const auto count_of = [&](TermId loop) { return use_.scalars.size(definition_[loop].size); };
    // Halide infers wrong bounds for an empty loop, so that runs once, and its result is dropped.
    const auto extent_of = [&](TermId loop) { return ir::simplify(max(count_of(loop), 1)); };
    const Type wide = Halide::Int(choice.loops.size() > 1 ? 64 : 32);
    Expr shared_steps = ir::make_one(wide);
    for (const TermId loop : choice.loops) {
        shared_steps *= extent_of(loop);
    }
    // The shared loops are one dimension, in the place of the innermost of them.
    Halide::Region region;
    std::vector<TermId> dimensions;
    Expr has_steps = ir::const_true();
    for (const TermId loop : std::views::reverse(term.loops().first(looped))) {
        has_steps = ir::simplify(has_steps && count_of(loop) > 0);
        if (loop == choice.loops.back()) {
            region.emplace_back(
                0, ir::simplify(cast<int>((shared_steps - 1) / choice.lanes.count + 1)));
        } else if (std::ranges::count(choice.loops, loop) == 0) {
            region.emplace_back(0, extent_of(loop));
        } else {
            continue;
        }
        dimensions.push_back(loop);
    }
    RDom taps(region, ir::unique_name("tap"));
    Bindings bound;
    for (size_t i = 0; i < dimensions.size(); ++i) {
        bound[dimensions[i]] = taps[static_cast<int>(i)];
    }
    const Var lane("lane");
    Expr step = cast(wide, bound[choice.loops.back()]) * choice.lanes.count + lane;
    taps.where(step < shared_steps);
    for (const TermId loop : std::views::reverse(choice.loops)) {
        const Expr own = loop == choice.loops.front() ? step : step % extent_of(loop);
        bound[loop] = unsafe_promise_clamped(cast<int>(own), 0, extent_of(loop) - 1);
        step /= extent_of(loop);
    }
    iterations_.push_back({bound});
    // A lane that never takes an element must lose every tie.
    Totals start = start_of(term, term.operands[0]);
    start[0] = start.size() > 1 ? start[0].type().max() : start[0];
    const auto combine = [&](const Totals &so_far, const Totals &next) {
        return combined(term.reduction, so_far, next, false);
    };
    Func partial{std::string(choice.lanes.name)};
    partial(x, y, c, n, lane) = Tuple(start);
    partial(x, y, c, n, lane) = Tuple(combine(totals_at(partial, {x, y, c, n, lane}),
                                              unrolled(term, term.operands[0], looped, {})));
    iterations_.pop_back();
    const Expr found =
        totals_at(combine_lanes(partial, choice.lanes, start, combine), {x, y, c, n}).front();
    return select(has_steps, found, start.size() > 1 ? ir::make_zero(found.type()) : start[0]);
}

// What stays a loop is a Func of x, y, c and n, and of the outer loops that it depends on.
Expr TermWriter::reduction(const Term &term) {
    const size_t looped = first_unrolled(term);
    TermId element = term.operands[0];
    if (use_.target.has_gpu_feature() && iterations_.size() == 1 && !use_.node.has_own_loops()) {
        // Dense loads are worth more than writing out a short loop.
        const size_t kept = std::max<size_t>(looped, 1);
        const std::optional<LaneChoice> choice = choose_lanes(use_, term.loops().first(kept));
        if (choice && (looped > 0 || choice->lanes.run_along_steps)) {
            return reduction_in_lanes(term, kept, *choice);
        }
    }
    if (looped == 0) {
        return unrolled(term, element, 0, {}).front();
    }
    std::vector<Var> arguments{x, y, c, n};
    std::vector<Expr> place{x, y, c, n};
    Bindings bound;
    for (const TermId outer : term.variables) {
        if (const Expr given = value(outer);
            std::ranges::count(definition_.indices, outer) == 0 && !ir::is_const(given)) {
            bound[outer] = arguments.emplace_back(message("outer_{}", outer));
            place.push_back(given);
        }
    }
    // Halide infers wrong bounds for an empty loop, so that runs once, and its result is dropped.
    Halide::Region region;
    Expr has_steps = ir::const_true();
    for (size_t i = looped; i-- > 0;) {
        const Expr count = use_.scalars.size(definition_[term.loops()[i]].size);
        region.emplace_back(0, ir::simplify(max(count, 1)));
        has_steps = ir::simplify(has_steps && count > 0);
    }
    RDom taps(region, ir::unique_name("tap"));
    for (size_t i = 0; i < looped; ++i) {
        bound[term.loops()[i]] = taps[static_cast<int>(looped - 1 - i)];
    }
    iterations_.push_back({bound});
    // A sum skips what its condition leaves out, if that is the same for a whole tile.
    if (const Term &masked = definition_[element]; term.reduction == Reduction::sum &&
                                                   is_function(masked, Function::select) &&
                                                   looped == term.loops().size()) {
        const Term &condition = definition_[masked.operands[0]];
        const Term &otherwise = definition_[masked.operands[2]];
        if (otherwise.kind == Term::Kind::number && otherwise.number == 0 &&
            std::ranges::none_of(
                std::array{fusion::kX, fusion::kY, fusion::kC},
                [&](int dimension) { return condition.depends_on(index_along(dimension)); })) {
            taps.where(truth(masked.operands[0]));
            element = masked.operands[1];
        }
    }
    const Totals start = start_of(term, element);
    const bool runs_down =
        arguments.size() == 4 && std::ranges::any_of(definition_.terms, [&](const Term &part) {
            return part.kind == Term::Kind::read && part.reads_data && !part.operands.empty() &&
                   reader_.form_of(part.tensor) == fusion::ReadForm::rows &&
                   part.depends_on(term.loops()[looped - 1]);
        });
    Func total(std::string(runs_down ? stages::kColumnReduction : name_of(term.reduction)));
    total(arguments) = Tuple(start);
    const auto entries = [&](const auto &at) {
        return start.size() == 1 ? std::vector{Expr(total(at))} : Tuple(total(at)).as_vector();
    };
    if (runs_down && term.reduction == Reduction::sum && start[0].type().is_float()) {
        // The rows that are read at once are summed first, which integers may be able to do.
        const Expr rows = unrolled(term, element, looped, {}).front();
        total(arguments) = exactly(ir::Call::strict_add, total(arguments), rows);
    } else {
        total(arguments) = Tuple(unrolled(term, element, looped, entries(arguments)));
    }
    iterations_.pop_back();
    const Expr found = entries(place).front();
    return ir::is_const_one(has_steps)
               ? found
               : select(has_steps, found,
                        start.size() > 1 ? ir::make_zero(found.type()) : start[0]);
}

} // namespace sylvite::aot
