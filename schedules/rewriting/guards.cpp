#include "schedules/rewriting/guards.h"

#include "schedules/rewriting/definitions.h"

namespace sylvite::rewriting {
namespace {

// Rewrites an expression for where `value` is above `bound`, which is not negative.
class Above : public ir::IRGraphMutator {
public:
    Above(Expr value, double bound) : value_(std::move(value)), bound_(bound) {}

    using IRGraphMutator::mutate;
    Expr mutate(const Expr &node) override {
        if (node.same_as(value_)) {
            return node;
        }
        const auto [kind, operands] = idiom_of(node);
        const bool tests = kind == Idiom::Kind::less &&
                           ir::as_const_float(operands[1]).value_or(HUGE_VAL) <= bound_;
        if ((tests || kind == Idiom::Kind::magnitude) && mutate(operands[0]).same_as(value_)) {
            return tests ? ir::const_false() : value_;
        }
        return IRGraphMutator::mutate(node);
    }

private:
    Expr value_;
    double bound_;
};

class Guards : public ir::IRGraphMutator {
protected:
    using IRGraphMutator::visit;

    Expr visit(const ir::Select *choice) override {
        Expr condition = mutate(choice->condition);
        std::array sides{mutate(choice->true_value), mutate(choice->false_value)};
        // The language's comparisons give 1 or 0, and its `select` tests for 0.
        const auto *is_zero = condition.as<ir::EQ>();
        const auto *truth = is_zero != nullptr ? is_zero->a.as<ir::Select>() : nullptr;
        const bool is_negated = truth != nullptr && ir::is_const_zero(is_zero->b) &&
                                ir::is_const_one(truth->true_value) &&
                                ir::is_const_zero(truth->false_value);
        const auto [kind, operands] = idiom_of(is_negated ? truth->condition : condition);
        if (const double bound =
                kind == Idiom::Kind::less ? ir::as_const_float(operands[0]).value_or(-1) : -1;
            bound >= 0) {
            Expr &guarded = sides.at(is_negated ? 1 : 0);
            guarded = Above(operands[1], bound).mutate(guarded);
        }
        return ir::Select::make(condition, sides[0], sides[1]);
    }
};

} // namespace

void use_guards(const std::vector<stages::PlacedStage> &stages) {
    for (const stages::PlacedStage &stage : stages) {
        if (stage.is_stored() || &stage == &stages.back()) {
            set_values(stage.func.function(), Guards().mutate(values_of(stage.func.function())));
        }
    }
}

} // namespace sylvite::rewriting
