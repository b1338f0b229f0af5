#include "schedules/rewriting/narrowing.h"

#include "generators/algorithms/numbers.h"
#include "schedules/rewriting/contraction.h"
#include "schedules/rewriting/definitions.h"
#include "schedules/rewriting/squares.h"
#include "schedules/rewriting/sums.h"

namespace sylvite::rewriting {
namespace {

// Says whether a float is made of whole numbers by sums and products alone.
bool is_whole(const Expr &real) {
    bool is_so = true;
    for_nodes({real}, [&](const Expr &node) {
        using enum Idiom::Kind;
        const Idiom::Kind kind = idiom_of(node).kind;
        const bool goes_on = kind == add || kind == subtract || kind == multiply;
        const auto *converted = node.as<ir::Cast>();
        const double number = ir::as_const_float(node).value_or(0.5);
        is_so = is_so && (goes_on || number == std::trunc(number) ||
                          (converted != nullptr && !converted->value.type().is_float()));
        return goes_on;
    });
    return is_so;
}

// Works out new values for the stages that the result reads, and changes nothing until `commit`.
class Narrower : public ir::IRGraphMutator {
public:
    Narrower(const std::vector<stages::PlacedStage> &stages, const StageChoices &choices)
        : sums_(stages, choices, [this](const Expr &value) { return mutate(value); }) {
        for (const stages::PlacedStage &stage : stages) {
            if (stage.is_image()) {
                stages_[stage.func.name()] = &stage;
            }
        }
        follow(stages.back().func.function());
    }

    // Returns the names of the stages that would be computed in more than one type.
    [[nodiscard]] std::set<std::string> duplicates() const {
        std::set<std::string> seen;
        std::set<std::string> twice;
        for (const auto &[name, origin] : reached_) {
            if (!seen.insert(origin->func.name()).second) {
                twice.insert(origin->func.name());
            }
        }
        return twice;
    }

    std::map<std::string, std::string> commit() {
        std::map<std::string, std::string> keys;
        for (const auto &[name, origin] : reached_) {
            keys[name] = origin->key;
        }
        for (const auto &[name, values] : new_values_) {
            set_values(stages_.at(name)->func.function(), contracted(values, ranges_));
        }
        return keys;
    }

    using IRGraphMutator::mutate;
    Expr mutate(const Expr &value) override {
        if (!expr_replacements.contains(value)) {
            const std::optional<Expr> special = rewritten(value);
            expr_replacements[value] = special ? *special : IRGraphMutator::mutate(value);
        }
        return expr_replacements[value];
    }

private:
    void follow(const ir::Function &function) {
        const std::string &name = function.name();
        const auto version = sums_.origins().find(name);
        const bool is_version = version != sums_.origins().end();
        if (reached_.contains(name) || (!is_version && !stages_.contains(name))) {
            return;
        }
        reached_[name] = is_version ? version->second : stages_[name];
        std::vector<Expr> values = values_of(function);
        if (!is_version) {
            values = new_values_[name] = mutate(values);
        }
        for_nodes(values, [&](const Expr &node) {
            if (const ir::Call *call = as_func_call(node)) {
                follow(ir::Function(call->func));
            }
            return true;
        });
    }

    std::optional<Expr> rewritten(const Expr &value) {
        if (const std::optional<Expr> exact = from_integer(value)) {
            return exact;
        }
        if (const auto *converted = value.as<ir::Cast>();
            converted != nullptr && value.type() == Halide::Float(32)) {
            return rounded_in_place(converted->value);
        }
        using enum Idiom::Kind;
        const Idiom idiom = idiom_of(value);
        if (idiom.kind == add) {
            if (const std::optional<Expr> exact = as_whole_squares(value, sums_)) {
                return exact;
            }
        }
        if (idiom.kind == rounding) {
            return as_integer(idiom.operands[0], value.type());
        }
        if (idiom.kind == less || idiom.kind == equal) {
            if (const std::optional<Expr> compared = sums_.compared(idiom)) {
                return compared;
            }
        }
        if (idiom.operands.empty()) {
            return std::nullopt;
        }
        const Expr &a = idiom.operands.front();
        const Expr &b = idiom.operands.back();
        const std::optional<Range> of_a = ranges_.of(a);
        const std::optional<Range> of_b = ranges_.of(b);
        if (!of_a || !of_b) {
            return std::nullopt;
        }
        if (idiom.kind == is_not_number || (idiom.kind == less && of_a->low >= of_b->high)) {
            return ir::const_false();
        }
        if (idiom.kind == less && of_a->high < of_b->low) {
            return ir::const_true();
        }
        // Each of these is one instruction.
        if (value.as<ir::Reinterpret>() != nullptr &&
            (idiom.kind == lesser || idiom.kind == greater)) {
            return select(idiom.kind == lesser ? is_less(mutate(a), mutate(b))
                                               : is_less(mutate(b), mutate(a)),
                          mutate(a), mutate(b));
        }
        return std::nullopt;
    }

    // Returns a float that is converted from one integer, where that saves work.
    std::optional<Expr> from_integer(const Expr &value) {
        // A strict product with 1 is there to hide its operand from Halide.
        const ir::Call *product = ir::Call::as_intrinsic(value, {ir::Call::strict_mul});
        if (product != nullptr && ir::is_const_one(product->args[1])) {
            return std::nullopt;
        }
        const std::optional<Linear> sum = sums_.of(value, Precision::exact);
        if (!sum || sum->terms.empty() || sum->may_be_negative_zero ||
            (sum->terms.size() == 1 && !sum->terms[0].atom.is_computed) ||
            idiom_of(value).kind == Idiom::Kind::hint) {
            return std::nullopt;
        }
        const std::optional<Scale> scale = exact_scale({*sum}, true);
        const std::optional<Linear> one = scale ? on_scale(*sum, *scale) : std::nullopt;
        if (!one) {
            return std::nullopt;
        }
        return cast<float>(one->terms[0].atom.raw) * static_cast<float>(one->terms[0].weight) +
               static_cast<float>(one->offset);
    }

    std::optional<Expr> in_fixed_point(const Expr &real, Type type) {
        // A choice by position is mostly made when compiling, so its sides need no common scale.
        if (const auto [kind, operands] = idiom_of(real);
            kind == Idiom::Kind::choice && !reads_data(operands[0])) {
            std::vector<Expr> sides;
            for (const Expr &side : std::span(operands).subspan(1)) {
                const bool is_hinted = idiom_of(side).kind == Idiom::Kind::hint;
                ByNode<Expr> &known = rounded_sides_[{type.code(), type.bits()}];
                if (!known.contains(side)) {
                    known[side] = is_hinted ? Expr() : in_fixed_point(side, type).value_or(Expr());
                }
                sides.push_back(known[side]);
            }
            if (std::ranges::all_of(sides, &Expr::defined)) {
                return chosen(operands[0], sides);
            }
        }
        for (const Precision precision : {Precision::exact, Precision::fine}) {
            const std::optional<Linear> sum = sums_.of(real, precision);
            if (const std::optional<Expr> whole = sum ? rounded_sum(*sum, type) : std::nullopt) {
                return whole;
            }
        }
        return std::nullopt;
    }

    std::optional<Expr> as_integer(const Expr &real, Type type) {
        if (const std::optional<Expr> whole = in_fixed_point(real, type)) {
            return whole;
        }
        const std::optional<Range> range = ranges_.of(real);
        if (!range || range->magnitude() >= kLargestRounded) {
            return std::nullopt;
        }
        return rounded(type, without_division(real));
    }

    // A float that is rounded only to become a float again need not be narrowed on the way.
    std::optional<Expr> rounded_in_place(const Expr &whole) {
        const auto [kind, operands] = idiom_of(whole);
        if (kind != Idiom::Kind::rounding || !ranges_.of(operands[0]) ||
            in_fixed_point(operands[0], whole.type())) {
            return std::nullopt;
        }
        const Expr within = clamp(without_division(operands[0]), cast<float>(whole.type().min()),
                                  cast<float>(whole.type().max()));
        return exactly(ir::Call::strict_sub, exactly(ir::Call::strict_add, within, kWholeBits),
                       kWholeBits);
    }

    // A whole number over an odd one is never near a tie, so its reciprocal rounds the same way.
    Expr without_division(const Expr &real) {
        const Idiom idiom = idiom_of(real);
        if (idiom.kind == Idiom::Kind::divide && is_whole(idiom.operands[0])) {
            const double divisor = ir::as_const_float(idiom.operands[1]).value_or(0);
            const std::optional<Range> dividend = ranges_.of(idiom.operands[0]);
            if (std::fmod(divisor, 2) == 1 && dividend && dividend->magnitude() < 0x1p20) {
                return mutate(idiom.operands[0]) * static_cast<float>(1 / divisor);
            }
        }
        return mutate(real);
    }

    Sums sums_;
    Ranges ranges_;
    std::map<std::pair<int, int>, ByNode<Expr>> rounded_sides_; // By the code and bits of a type.
    std::map<std::string, const stages::PlacedStage *> stages_;
    // For each Func that the new kernel has, by name, the stage that it is or stands for.
    std::map<std::string, const stages::PlacedStage *> reached_;
    std::map<std::string, std::vector<Expr>> new_values_;
};

} // namespace

std::map<std::string, std::string> narrow(const std::vector<stages::PlacedStage> &stages) {
    // A stage that floats read too is first converted for them, and failing that is left in floats.
    StageChoices choices;
    while (true) {
        Narrower narrower(stages, choices);
        const std::set<std::string> twice = narrower.duplicates();
        if (twice.empty()) {
            return narrower.commit();
        }
        const bool has_tried = std::ranges::includes(choices.converted, twice);
        (has_tried ? choices.kept_real : choices.converted).insert(twice.begin(), twice.end());
    }
}

} // namespace sylvite::rewriting
