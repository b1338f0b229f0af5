#include "schedules/rewriting/inlining.h"

#include "schedules/rewriting/definitions.h"

namespace sylvite::rewriting {
namespace {

constexpr int kMostChannels = 4;

// Returns an index or a condition in its simplest form. One that depends on data is left alone.
Expr simplest(const Expr &index) {
    return reads_data(index) ? index
                             : ir::substitute_in_all_lets(
                                   ir::simplify(ir::common_subexpression_elimination(index)));
}

class Inliner {
public:
    using Place = std::map<std::string, Expr>; // The value of each of a Func's variables.

    void add_body(const ir::Function &function) { bodies_[function.name()] = values_of(function); }

    // Two definitions may have different taps of one name, so they must share no node.
    void start_definition() { calls_.clear(); }

    Expr expanded(const Expr &value, const Place &place) {
        return Expansion(*this, place).mutate(value);
    }

private:
    class Expansion : public ir::IRGraphMutator {
    public:
        Expansion(Inliner &inliner, const Place &place) : inliner_(inliner), place_(place) {}

        using IRGraphMutator::mutate;
        Expr mutate(const Expr &value) override {
            Expr result = IRGraphMutator::mutate(value);
            // Literals are folded, though not into bit patterns, which would hide an idiom.
            const std::vector<Expr> operands = children_of(result);
            if (operands.empty() || result.as<ir::Reinterpret>() != nullptr ||
                as_func_call(result) != nullptr ||
                !std::ranges::all_of(operands, [](const Expr &one) {
                    return children_of(one).empty() && ir::is_const(one);
                })) {
                return result;
            }
            const Expr folded = ir::simplify(result);
            return expr_replacements[value] = ir::is_const(folded) ? folded : result;
        }

    protected:
        using IRGraphMutator::visit;

        Expr visit(const ir::Variable *variable) override {
            const auto found = place_.find(variable->name);
            return found != place_.end() ? found->second : variable;
        }

        Expr visit(const ir::Select *choice) override {
            const Expr known = simplest(mutate(choice->condition));
            return ir::is_const_one(known)    ? mutate(choice->true_value)
                   : ir::is_const_zero(known) ? mutate(choice->false_value)
                                              : IRGraphMutator::visit(choice);
        }

        Expr visit(const ir::Reinterpret *bits) override {
            const Expr value = mutate(bits->value);
            const auto *inner = value.as<ir::Reinterpret>();
            // This is what is left of a choice between bit patterns, once it is made.
            if (bits->value.as<ir::Select>() != nullptr && inner != nullptr &&
                inner->value.type() == bits->type) {
                return inner->value;
            }
            return value.type() == bits->type ? value : ir::Reinterpret::make(bits->type, value);
        }

        Expr visit(const ir::Call *call) override {
            if (call->is_intrinsic(ir::Call::mux)) {
                const auto index = ir::as_const_int(simplest(mutate(call->args[0])));
                if (index && *index >= 0 && *index + 1 < std::ssize(call->args)) {
                    return mutate(call->args[*index + 1]);
                }
            }
            return call->call_type == ir::Call::Halide ? inliner_.called(*call, mutate(call->args))
                                                       : IRGraphMutator::visit(call);
        }

    private:
        Inliner &inliner_;
        const Place &place_;
    };

    struct ByValue {
        bool operator()(const std::vector<Expr> &a, const std::vector<Expr> &b) const {
            return std::ranges::lexicographical_compare(a, b, ir::IRGraphDeepCompare());
        }
    };

    // Calls with equal arguments give one node.
    Expr called(const ir::Call &call, std::vector<Expr> arguments) {
        std::vector<Expr> key{call.name, call.value_index};
        for (Expr &argument : arguments) {
            key.push_back(simplest(argument));
            // Any other argument keeps its form, which may be meant for bounds inference.
            argument = children_of(key.back()).empty() ? key.back() : argument;
        }
        if (const auto known = calls_.find(key); known != calls_.end()) {
            return known->second;
        }
        const auto body = bodies_.find(call.name);
        if (body == bodies_.end()) {
            return calls_[key] = ir::Call::make(call.type, call.name, arguments, call.call_type,
                                                call.func, call.value_index);
        }
        Place place;
        for (size_t i = 0; i < arguments.size(); ++i) {
            place[ir::Function(call.func).args()[i]] = arguments[i];
        }
        return calls_[key] = expanded(body->second[call.value_index], place);
    }

    std::map<std::string, std::vector<Expr>> bodies_; // These Funcs are inlined.
    std::map<std::vector<Expr>, Expr, ByValue> calls_;
};

// Says whether the channel does more in `values` than to pick the same channel of other images.
// Work that the channels shared would be taken out of a branch, so one of those rules it out.
bool mixes_channels(const std::vector<Expr> &values) {
    bool mixes = false;
    bool branches = false;
    for_nodes(values, [&](const Expr &node) {
        const ir::Call *call = as_func_call(node);
        branches = branches || ir::Call::as_intrinsic(node, {ir::Call::if_then_else}) != nullptr;
        mixes = mixes || is_variable(node, c);
        return call == nullptr || call->args.size() < 4 || !is_variable(call->args[2], c);
    });
    return mixes && !branches;
}

// Returns `values` as a choice by channel, each side of which is written out for its own.
std::vector<Expr> by_channel(Inliner &inliner, std::vector<Expr> values, int outputs, int first,
                             int last) {
    for (Expr &value : values) {
        if ((&value - values.data()) % outputs == 0) {
            inliner.start_definition();
        }
        std::vector<Expr> sides;
        for (int channel = first; channel <= last; ++channel) {
            sides.push_back(inliner.expanded(value, {{c.name(), channel}}));
        }
        value = first == last ? sides[0] : mux(c - first, sides);
    }
    return values;
}

using Demands = std::map<std::string, ir::Interval>; // The channels that are read of each Func.

void add_demands(Demands &demands, const std::vector<Expr> &values, const ir::Interval &own) {
    ir::Scope<ir::Interval> scope;
    scope.push(c.name(), own);
    for_nodes(values, [&](const Expr &node) {
        if (const ir::Call *call = as_func_call(node); call != nullptr && call->args.size() >= 4) {
            demands.try_emplace(call->name, ir::Interval::nothing())
                .first->second.include(reads_data(call->args[2])
                                           ? ir::Interval::everything()
                                           : ir::find_constant_bounds(call->args[2], scope));
        }
        return true;
    });
}

} // namespace

void inline_stages(const std::vector<stages::PlacedStage> &stages, int channels) {
    Inliner inliner;
    const auto is_inlined = [&](const stages::PlacedStage &stage) {
        return stage.placement == Placement::inlined && !stage.reads_tensor &&
               !stage.func.has_update_definition() && &stage != &stages.back();
    };
    for (const stages::PlacedStage &stage : stages) {
        if (is_inlined(stage)) {
            inliner.add_body(stage.func.function());
        }
    }
    Demands demands{{stages.back().func.name(),
                     channels > 0 ? ir::Interval(0, channels - 1) : ir::Interval::everything()}};
    for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
        const auto demand = demands.find(stage->func.name());
        if (is_inlined(*stage) || (stage->is_image() && demand == demands.end())) {
            continue;
        }
        const ir::Interval own = stage->is_image() ? demand->second : ir::Interval::everything();
        const ir::Function function = stage->func.function();
        std::vector<Expr> values = values_of(function);
        for (Expr &value : values) {
            if ((&value - values.data()) % function.outputs() == 0) {
                inliner.start_definition();
            }
            value = inliner.expanded(value, {});
        }
        const auto first = literal(own.min);
        const auto last = literal(own.max);
        if (channels > 0 && first && last && *last - *first < kMostChannels &&
            !stage->reads_tensor && !is_reduction(function) && mixes_channels(values)) {
            values = by_channel(inliner, values, function.outputs(), static_cast<int>(*first),
                                static_cast<int>(*last));
        }
        add_demands(demands, values, own);
        set_values(function, values);
    }
}

} // namespace sylvite::rewriting
