// A pass that derives from this can see through the names that vectors have been given. It may then
// repeat one of their loads, since no stage writes what it reads within a step of its loop.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::cpu {

class VectorLets : public ir::IRMutator {
public:
    // Returns what `name` stands for, if it is the name of a vector.
    [[nodiscard]] Halide::Expr value_of(const Halide::Expr &name) const {
        const auto *variable = name.as<ir::Variable>();
        const Halide::Expr *value = variable != nullptr ? lets_.find(variable->name) : nullptr;
        return value != nullptr ? *value : Halide::Expr();
    }

protected:
    using IRMutator::visit;

    Halide::Expr visit(const ir::Let *let) override { return within(let); }
    ir::Stmt visit(const ir::LetStmt *let) override { return within(let); }

private:
    template <typename Let>
    decltype(Let::body) within(const Let *let) {
        const ir::ScopedBinding<Halide::Expr> bound(let->value.type().is_vector(), lets_, let->name,
                                                    let->value);
        return IRMutator::visit(let);
    }

    ir::Scope<Halide::Expr> lets_;
};

} // namespace sylvite::cpu
