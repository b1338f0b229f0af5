#include "schedules/rewriting/contraction.h"

#include "generators/algorithms/numbers.h"
#include "schedules/rewriting/definitions.h"

namespace sylvite::rewriting {
namespace {

using Nodes = std::set<Expr, Halide::ExprCompare>;

// Returns what is multiplied within each term of a sum.
Nodes factors_of(const Expr &sum) {
    Nodes factors;
    for_nodes({sum}, [&](const Expr &term) {
        const Idiom::Kind kind = idiom_of(term).kind;
        if (kind == Idiom::Kind::add || kind == Idiom::Kind::subtract) {
            return true;
        }
        for_nodes({term}, [&](const Expr &factor) {
            if (!ir::is_const(factor)) {
                factors.insert(factor);
            }
            return idiom_of(factor).kind == Idiom::Kind::multiply;
        });
        return false;
    });
    return factors;
}

class Contraction : public ir::IRGraphMutator {
public:
    Contraction(const std::vector<Expr> &values, Ranges &ranges) : ranges_(ranges) {
        // A conversion to an integer has a test for NaN of its own, which compilers leave alone.
        std::vector<Expr> compared;
        std::vector<Expr> pending = values;
        while (!pending.empty()) {
            for_nodes(std::exchange(pending, {}), [&](const Expr &node) {
                const Idiom idiom = idiom_of(node);
                const bool compares = idiom.kind == Idiom::Kind::less ||
                                      idiom.kind == Idiom::Kind::equal ||
                                      idiom.kind == Idiom::Kind::is_not_number;
                if (compares || idiom.kind == Idiom::Kind::rounding) {
                    std::ranges::copy(idiom.operands,
                                      std::back_inserter(compares ? compared : pending));
                }
                return !compares && idiom.kind != Idiom::Kind::rounding;
            });
        }
        for_nodes(compared, [&](const Expr &node) { return inspected_.insert(node).second; });
    }

protected:
    using IRGraphMutator::visit;

    Expr visit(const ir::Call *call) override {
        using ir::Call;
        // The sum that rounds must see its operand rounded to a float first.
        if (!call->is_intrinsic({Call::strict_add, Call::strict_sub}) ||
            ir::as_const_float(call->args[1]).value_or(0) >= kLargestRounded) {
            return IRGraphMutator::visit(call);
        }
        for (const int side : {1, 0}) {
            const Call *product = Call::as_intrinsic(call->args[side], {Call::strict_mul});
            if (product != nullptr && may_fuse(call, *product, call->args[1 - side])) {
                std::array<Expr, 2> terms;
                terms.at(side) = opaque(product->args[0]) * opaque(product->args[1]);
                terms.at(1 - side) = opaque(call->args[1 - side]);
                return call->is_intrinsic(Call::strict_add) ? terms[0] + terms[1]
                                                            : terms[0] - terms[1];
            }
        }
        return IRGraphMutator::visit(call);
    }

private:
    // Halide does not look into a strict product, and the code generator drops the factor of 1.
    Expr opaque(const Expr &operand) {
        const Expr value = mutate(operand);
        return value.as<ir::Add>() != nullptr || value.as<ir::Sub>() != nullptr
                   ? exactly(ir::Call::strict_mul, value, constant(value.type(), 1))
                   : value;
    }

    // A compiler takes a free operation's result to be finite. It might then settle a comparison,
    // drop a term or a factor that is zero, or cancel terms that share a factor. A comparison of
    // finite values stays as it is too, so that two equal expressions are equal.
    bool may_fuse(const Expr &sum, const ir::Call &product, const Expr &other) {
        for (const Expr &operand : {product.args[0], product.args[1], other}) {
            const double number = ir::as_const_float(operand).value_or(1);
            if (number == 0 || !std::isfinite(number)) {
                return false;
            }
        }
        if (inspected_.contains(sum)) {
            return false;
        }
        const Nodes others = factors_of(other);
        return ranges_.of(sum) ||
               std::ranges::none_of(factors_of(&product),
                                    [&](const Expr &factor) { return others.contains(factor); });
    }

    Ranges &ranges_;
    Nodes inspected_;
};

} // namespace

std::vector<Expr> contracted(const std::vector<Expr> &values, Ranges &ranges) {
    return Contraction(values, ranges).mutate(values);
}

} // namespace sylvite::rewriting
