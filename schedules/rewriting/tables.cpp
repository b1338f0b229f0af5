#include "schedules/rewriting/tables.h"

#include "schedules/rewriting/definitions.h"
#include "schedules/stages/instructions.h"

namespace sylvite::rewriting {
namespace {

// What a value depends on, apart from params and sizes.
struct Dependence {
    bool is_tangled = false; // It depends on more than the rest of this can say.
    Expr byte{};
    bool has_channel = false;
    int period = 1; // In flat rows, it depends on x modulo this.

    void include(const Dependence &other) {
        is_tangled = is_tangled || other.is_tangled ||
                     (byte.defined() && other.byte.defined() && !byte.same_as(other.byte)) ||
                     (period > 1 && other.period > 1 && period != other.period);
        byte = byte.defined() ? byte : other.byte;
        has_channel = has_channel || other.has_channel;
        period = std::max(period, other.period);
    }
};

// Returns the few elements after which a lookup table repeats along x, or 0 if it does not.
int period_of(const ir::Function &table) {
    constexpr int kLongest = 4;
    int period = 0;
    bool repeats = !table.has_update_definition();
    for_nodes(values_of(table), [&](const Expr &node) {
        const auto *rest = node.as<ir::Mod>();
        if (rest != nullptr && is_variable(rest->a, x)) {
            const int64_t divisor = ir::as_const_int(rest->b).value_or(0);
            repeats = repeats && divisor <= kLongest && (period == 0 || period == divisor);
            period = static_cast<int>(divisor);
            return false;
        }
        repeats = repeats && !is_variable(node, x);
        return true;
    });
    return repeats ? period : 0;
}

class Tabulator {
public:
    Tabulator(bool few_channels, const Halide::Target &target)
        : few_channels_(few_channels), target_(target) {}

    // A byte that is computed passes through memory, except in a patch, which has few pixels.
    Expr tabulated(const Expr &value, bool is_patch) {
        return Lookups(*this, curves_in(value), is_patch).mutate(value);
    }

private:
    using Nodes = std::set<Expr, Halide::ExprCompare>;

    class Lookups : public ir::IRGraphMutator {
    public:
        Lookups(Tabulator &tabulator, Nodes curves, bool is_patch)
            : tabulator_(tabulator), curves_(std::move(curves)), is_patch_(is_patch) {}

        using IRGraphMutator::mutate;
        Expr mutate(const Expr &value) override {
            if (curves_.contains(value) && !expr_replacements.contains(value)) {
                expr_replacements[value] = looked_up(value);
            }
            return IRGraphMutator::mutate(value);
        }

    private:
        Expr looked_up(const Expr &curve) {
            const Dependence on = tabulator_.dependence_of(curve);
            Expr byte = mutate(on.byte);
            if (!is_patch_ && as_func_call(byte) == nullptr) {
                const Expr shared = ir::common_subexpression_elimination(byte);
                byte = define(std::string(stages::kLookupIndex),
                              shared)(x, y, ir::expr_uses_var(shared, c.name()) ? Expr(c) : 0, n);
            }
            return tabulator_.table_of(curve, on)(
                cast<int>(byte), on.period > 1 ? x % on.period : 0, on.has_channel ? Expr(c) : 0);
        }

        Tabulator &tabulator_;
        Nodes curves_;
        bool is_patch_;
    };

    // Returns the largest costly functions of a byte. Where those of one byte have their costly
    // part in common, that part is one lookup in place of several.
    Nodes curves_in(const Expr &value) {
        std::vector<std::vector<Expr>> by_byte;
        for (std::vector<Expr> pending{value}; !pending.empty();) {
            for_nodes(std::exchange(pending, {}), [&](const Expr &node) {
                if (!is_worth_a_table(node)) {
                    return true;
                }
                const Expr byte = dependence_of(node).byte;
                const auto same =
                    std::ranges::find_if(by_byte, [&](const std::vector<Expr> &curves) {
                        return dependence_of(curves[0]).byte.same_as(byte);
                    });
                if (same == by_byte.end()) {
                    by_byte.push_back({node});
                    pending.push_back(byte);
                } else {
                    same->push_back(node);
                }
                return false;
            });
        }
        Nodes chosen;
        for (const std::vector<Expr> &curves : by_byte) {
            const Expr common = common_part(curves);
            common.defined() ? (void)chosen.insert(common)
                             : chosen.insert(curves.begin(), curves.end());
        }
        return chosen;
    }

    Expr common_part(const std::vector<Expr> &curves) {
        Expr common;
        for_nodes({curves[0]}, [&](const Expr &part) {
            if (common.defined() || !is_worth_a_table(part)) {
                return !common.defined();
            }
            const auto is_cheap_with_it = [&](const Expr &curve) {
                return has_node(curve, [&](const Expr &node) { return node.same_as(part); }) &&
                       !is_costly(curve, part);
            };
            common = std::ranges::all_of(curves, is_cheap_with_it) ? part : Expr();
            return true;
        });
        return common;
    }

    [[nodiscard]] bool is_costly(const Expr &value, const Expr &given) const {
        const Expr alone = ir::graph_substitute(given, cast(given.type(), x), value);
        return stages::instructions_in({alone}, x, target_) > 1.2 * stages::kLookupInstructions;
    }

    bool is_worth_a_table(const Expr &value) {
        const Dependence on = dependence_of(value);
        // An idiom's inner steps, such as the bits of a float, are no curves.
        const Type type = value.type();
        return !on.is_tangled && on.byte.defined() && !type.is_bool() &&
               (type.bits() <= 16 || type.is_float()) && is_costly(value, on.byte);
    }

    Func table_of(const Expr &curve, const Dependence &on) {
        // The byte may depend on the variables that the table gives other meanings.
        const Expr placeholder = ir::Variable::make(Halide::UInt(8), "byte");
        Expr entry = ir::graph_substitute(on.byte, placeholder, curve);
        entry = ir::graph_substitute(x.name(), y, entry);
        entry = ir::graph_substitute(placeholder, cast<uint8_t>(x), entry);
        if (!tables_.contains(entry)) {
            Func table(std::string{stages::kCurve});
            table(x, y, c) = ir::common_subexpression_elimination(entry);
            tables_.emplace(entry, table);
        }
        return tables_.at(entry);
    }

    Dependence dependence_of(const Expr &value) {
        if (const auto known = dependences_.find(value); known != dependences_.end()) {
            return known->second;
        }
        Dependence on;
        const ir::Call *call = as_func_call(value);
        if (const auto *variable = value.as<ir::Variable>()) {
            on.has_channel = few_channels_ && is_variable(value, c);
            on.is_tangled = !on.has_channel && !variable->param.defined();
        } else if (call != nullptr && call->args.size() == 2 && is_variable(call->args[0], x) &&
                   period_of(ir::Function(call->func)) > 0) {
            on = dependence_of(call->args[1]);
            on.period = period_of(ir::Function(call->func));
        } else {
            for (const Expr &operand : children_of(value)) {
                on.include(dependence_of(operand));
            }
            on.is_tangled = on.is_tangled || (call != nullptr && call->args.size() >= 4);
        }
        if (on.is_tangled && value.type() == Halide::UInt(8)) {
            on = {.byte = value};
        }
        return dependences_[value] = on;
    }

    bool few_channels_;
    const Halide::Target &target_;
    ByNode<Dependence> dependences_;
    std::map<Expr, Func, ir::IRGraphDeepCompare> tables_;
};

} // namespace

void tabulate_curves(const std::vector<stages::PlacedStage> &stages, bool few_channels,
                     const Halide::Target &target) {
    Tabulator tabulator(few_channels, target);
    for (const stages::PlacedStage &stage : stages) {
        const ir::Function function = stage.func.function();
        if ((stage.is_stored() || &stage == &stages.back()) && !stage.is_transposed() &&
            !is_reduction(function)) {
            std::vector<Expr> values = values_of(function);
            for (Expr &value : values) {
                value = tabulator.tabulated(value, &value - values.data() >= function.outputs());
            }
            set_values(function, values);
        }
    }
}

} // namespace sylvite::rewriting
