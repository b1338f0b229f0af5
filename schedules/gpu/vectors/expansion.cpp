#include "schedules/gpu/vectors/expansion.h"

#include "generators/algorithms/numbers.h"
#include "schedules/rewriting/definitions.h"

#include <ranges>

namespace sylvite::gpu::vectors {
namespace {

// This bounds the time spent on an algorithm whose loops are too long to write out.
constexpr int kMostSteps = 120000;
constexpr int kLongestLoop = 256;

// Rounds to an unsigned type as to_type does, in three instructions. A sum that is NaN has the top
// bit of its fraction set, so adding that bit wraps it round to below the lower bound. The bound's
// low bits are 0.
Expr rounded_by_bits(Type type, const Expr &value) {
    constexpr uint32_t kQuiet = 0x400000;
    const Expr bits =
        Halide::reinterpret<uint32_t>(exactly(ir::Call::strict_add, value, kWholeBits));
    const auto zero = static_cast<int32_t>(std::bit_cast<uint32_t>(kWholeBits) + kQuiet);
    const Expr moved = Halide::reinterpret<int32_t>(bits + Expr(kQuiet));
    return cast(type, clamp(moved, zero, zero + (1 << type.bits()) - 1));
}

class QuickRounding : public ir::IRGraphMutator {
    using IRGraphMutator::visit;

    Expr visit(const ir::Call *call) override {
        if (call->type.is_uint() && call->is_intrinsic(ir::Call::saturating_cast)) {
            const rewriting::Idiom idiom = rewriting::idiom_of(call);
            if (idiom.kind == rewriting::Idiom::Kind::rounding) {
                return rounded_by_bits(call->type, mutate(idiom.operands[0]));
            }
        }
        return IRGraphMutator::visit(call);
    }
};

Expr entry_at(const Halide::Buffer<> &list, const Expr &index) {
    const std::optional<int64_t> known = ir::as_const_int(index);
    if (!known) {
        throw Unsuited();
    }
    const auto at = static_cast<int>(*known);
    const Type type = list.type();
    const double entry = type == Halide::Float(64)   ? list.as<double>()(at)
                         : type == Halide::Float(32) ? list.as<float>()(at)
                         : type == Halide::Int(32)   ? double{1} * list.as<int32_t>()(at)
                                                     : throw Unsuited();
    // The simplifier keeps neither what is not finite nor the sign of a zero.
    if (!std::isfinite(entry) || (entry == 0 && std::signbit(entry))) {
        throw Unsuited();
    }
    return type.is_float() ? constant(type, entry) : Expr(static_cast<int32_t>(entry));
}

} // namespace

// This is the state of one stage at one place.
struct Expansion::Frame {
    const ir::Function &stage;
    std::map<std::string, Expr> variables{};
    std::vector<Expr> held{}; // These are its values before the update in hand.
    Linear column_shift{};    // This is added to the x of whatever it calls.
    int instructions = 0;
    std::set<std::string> callees{};
    int calls = 0;
};

Expr Expansion::read(const ir::Call &call, const std::vector<Expr> &arguments) {
    if (!call.param.defined()) {
        return entry_at(call.image, arguments.at(0));
    }
    // A list of arguments lies on the host, so every thread must want the same entry.
    if (arguments.size() == 1) {
        if (values_.varies(arguments[0]) != 0) {
            throw Unsuited();
        }
        return values_.whole(ir::Load::make(call.type, call.name, arguments[0], {}, call.param,
                                            ir::const_true(), {}));
    }
    const auto tensor = std::ranges::find(inputs_, call.param.name(),
                                          [](const Tensor &one) { return one.buffer.name(); });
    return accesses_.read(*tensor, {arguments[0], arguments[1], arguments[2], arguments[3]});
}

Expr Expansion::evaluate_call(const ir::Call &call, Frame &frame) {
    const int instructions = frame.instructions;
    std::vector<Expr> arguments;
    for (const Expr &argument : call.args) {
        arguments.push_back(evaluate(argument, frame));
    }
    frame.instructions = instructions;
    if (call.name == frame.stage.name() && call.call_type == ir::Call::Halide) {
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (values_.linear(arguments[i]) !=
                values_.linear(frame.variables.at(frame.stage.args()[i]))) {
                throw Unsuited();
            }
        }
        return frame.held.at(call.value_index);
    }
    if (arguments.size() == 4) {
        arguments[0] = values_.of(values_.linear(arguments[0]).plus(frame.column_shift));
    }
    const Expr value = call.call_type == ir::Call::Image
                           ? read(call, arguments)
                           : at(ir::Function(call.func), arguments).at(call.value_index);
    if ((values_.varies(value) & kWithData) != 0) {
        frame.callees.insert(call.name);
        ++frame.calls;
    }
    return value;
}

Expr Expansion::evaluate(const Expr &expression, Frame &frame) {
    using ir::Call;
    if (++steps_ > kMostSteps) {
        throw Unsuited();
    }
    if (const auto *variable = expression.as<ir::Variable>()) {
        const auto bound = frame.variables.find(variable->name);
        return bound != frame.variables.end() ? bound->second : values_.of(expression);
    }
    if (const auto *let = expression.as<ir::Let>()) {
        frame.variables[let->name] = evaluate(let->value, frame);
        return evaluate(let->body, frame);
    }
    if (const auto *choice = expression.as<ir::Select>()) {
        if (const Expr condition = evaluate(choice->condition, frame); ir::is_const(condition)) {
            return evaluate(ir::is_const_one(condition) ? choice->true_value : choice->false_value,
                            frame);
        }
    }
    if (const auto *call = expression.as<Call>()) {
        if (call->call_type == Call::Halide || call->call_type == Call::Image) {
            return evaluate_call(*call, frame);
        }
        if (call->is_intrinsic({Call::likely, Call::likely_if_innermost, Call::promise_clamped,
                                Call::unsafe_promise_clamped})) {
            return evaluate(call->args[0], frame);
        }
        // Every load is safe, so a branch may as well be a choice.
        if (call->is_intrinsic(Call::if_then_else)) {
            return evaluate(call->args.size() < 3
                                ? call->args[1]
                                : select(call->args[0], call->args[1], call->args[2]),
                            frame);
        }
        if (call->is_intrinsic(Call::mux)) {
            Expr chosen = call->args.back();
            for (int i = static_cast<int>(call->args.size()) - 3; i >= 0; --i) {
                chosen = select(call->args[0] == i, call->args[i + 1], chosen);
            }
            return evaluate(chosen, frame);
        }
        if (!call->is_pure() || call->is_intrinsic(Call::undef)) {
            throw Unsuited();
        }
    }
    const Expr operation =
        with_children(expression, [&](const Expr &child) { return evaluate(child, frame); });
    const auto *conversion = operation.as<ir::Cast>();
    const bool is_slow = conversion != nullptr && conversion->type == Halide::Float(32) &&
                         (conversion->value.type() == Halide::UInt(8) ||
                          conversion->value.type() == Halide::UInt(16)) &&
                         values_.varies(conversion->value) != 0;
    Expr value = is_slow ? accesses_.as_float(conversion->value) : values_.of(operation);
    if ((values_.varies(value) & kWithData) != 0) {
        frame.instructions += values_[values_.number_of(value)].cost;
    }
    return value;
}

std::vector<Expr> Expansion::evaluate_all(const std::vector<Expr> &definitions, Frame &frame) {
    std::vector<Expr> results;
    for (const Expr &definition : definitions) {
        Expr &simple = simplified_[definition];
        if (!simple.defined()) {
            const Expr quick = QuickRounding().mutate(ir::substitute_in_all_lets(definition));
            simple = ir::common_subexpression_elimination(
                ir::simplify(ir::common_subexpression_elimination(quick)));
        }
        results.push_back(evaluate(simple, frame));
    }
    return results;
}

// If the condition holds only for the first few vectors of a run, or for the last few, this returns
// their numbers.
std::vector<Linear> Expansion::vectors_where(const Expr &condition) const {
    constexpr int kMostCases = 8;
    const std::optional<Linear> &test = values_[values_.number_of(condition)].test;
    const Value &vector = values_[vector_];
    if (!test || !vector.most || std::abs(test->factor(vector_)) != 1) {
        return {};
    }
    const int64_t inward = -test->factor(vector_);
    const Linear end = inward > 0 ? Linear() : *vector.most;
    const Linear margin = test->with(vector_, end);
    std::vector<Linear> cases;
    for (int64_t i = 0;
         margin.terms.empty() && margin.constant < kMostCases && i <= margin.constant; ++i) {
        cases.push_back(end.plus(i * inward));
    }
    return cases;
}

// A border is patched where x is outside the image, which happens only to the threads at its edges.
// For each of those x is known, and so the column that stands for it is one that the thread has
// anyway. The patch is then a choice between two registers, with no load and no branch.
void Expansion::apply(const ir::Definition &definition, Frame &frame) {
    const Expr condition = evaluate_all({definition.predicate()}, frame)[0];
    if (ir::is_const_zero(condition)) {
        return;
    }
    const auto patch = [&](const Expr &where, const std::vector<Expr> &patched) {
        for (size_t i = 0; i < patched.size(); ++i) {
            frame.held[i] = values_.of(ir::Select::make(where, patched[i], frame.held[i]));
        }
    };
    const bool is_patch = !ir::is_const(condition) && frame.stage.dimensions() == 4 &&
                          !costs_.at(frame.stage.name()).is_reduction;
    const std::vector<Linear> cases = is_patch ? vectors_where(condition) : std::vector<Linear>();
    if (cases.empty()) {
        patch(condition, evaluate_all(definition.values(), frame));
    }
    for (const Linear &vector : cases) {
        Frame there = frame;
        Expr &column = there.variables.at(frame.stage.args()[0]);
        const Linear known = values_.linear(column).with(vector_, vector);
        there.column_shift = values_.linear(column).plus(known, -1);
        column = values_.of(known);
        patch(values_.of(values_[vector_].name == values_.of(vector)),
              evaluate_all(definition.values(), there));
    }
}

// The innermost `loops` of the definition are left to run.
void Expansion::update(const ir::Definition &definition, size_t loops, Frame &frame) {
    if (loops == 0) {
        apply(definition, frame);
        return;
    }
    const ir::ReductionVariable &loop = definition.schedule().rvars()[loops - 1];
    const std::vector<Expr> bounds = evaluate_all({loop.min, loop.extent}, frame);
    const std::optional<int64_t> extent = ir::as_const_int(bounds[1]);
    if (!extent || *extent > kLongestLoop) {
        throw Unsuited();
    }
    for (int step = 0; step < *extent; ++step) {
        frame.variables[loop.var] = values_.of(bounds[0] + step);
        update(definition, loops - 1, frame);
    }
}

const std::vector<Expr> &Expansion::at(const ir::Function &stage,
                                       const std::vector<Expr> &arguments) {
    std::pair<std::string, std::vector<Linear>> key{stage.name(), {}};
    Frame frame{stage};
    for (size_t i = 0; i < arguments.size(); ++i) {
        key.second.push_back(values_.linear(arguments[i]));
        frame.variables[stage.args()[i]] = arguments[i];
    }
    if (const auto found = known_.find(key); found != known_.end()) {
        return found->second;
    }
    frame.held = evaluate_all(stage.values(), frame);
    const auto [entry, is_new] = costs_.try_emplace(stage.name());
    StageCost &cost = entry->second;
    if (is_new) {
        cost.is_reduction = rewriting::is_reduction(stage);
        cost.is_load = frame.calls <= 1 && frame.instructions <= 2 && !cost.is_reduction &&
                       std::ranges::all_of(frame.callees, [&](const std::string &callee) {
                           return !costs_.contains(callee) || costs_[callee].is_load;
                       });
    }
    for (const ir::Definition &definition : stage.updates()) {
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (!rewriting::is_variable(definition.args()[i], Var(stage.args()[i]))) {
                throw Unsuited();
            }
        }
        update(definition, definition.schedule().rvars().size(), frame);
    }
    cost.instructions =
        std::max(cost.instructions, frame.instructions + (cost.is_load ? 0 : 2 * frame.calls));
    return known_[key] = frame.held;
}

std::map<int, Expr> Expansion::successors(const Expr &row, int rows, bool with_loads) const {
    const int counter = values_.number_of(row);
    std::map<int, Expr> found;
    for (const auto &[key, held] : known_) {
        auto later = key;
        bool is_known = with_loads || !costs_.at(key.first).is_load;
        for (Linear &argument : later.second) {
            is_known = is_known && (values_.varies(argument.with(counter, {})) & kWithRow) == 0;
            argument.constant += argument.factor(counter) * rows;
        }
        const auto next = known_.find(later);
        for (size_t i = 0; is_known && next != known_.end() && i < held.size(); ++i) {
            constexpr unsigned kSlides = kWithRow | kWithData;
            if ((values_.varies(held[i]) & kSlides) == kSlides && !held[i].type().is_bool()) {
                found.emplace(values_.number_of(held[i]), next->second[i]);
            }
        }
    }
    return found;
}

int Expansion::cost_with_sharing() const {
    // A thread of the tiled schedule spends about this on each element's addresses and borders.
    int total = 50;
    for (const StageCost &cost : std::views::values(costs_)) {
        total += cost.instructions;
    }
    return total;
}

} // namespace sylvite::gpu::vectors
