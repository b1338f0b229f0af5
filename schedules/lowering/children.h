#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::ir {

// Returns the operands of any kind of node.
inline std::vector<Halide::Expr> children_of(const Halide::Expr &value) {
    struct Children : IRGraphVisitor {
        std::vector<Halide::Expr> found;

        using IRGraphVisitor::include;
        void include(const Halide::Expr &child) override { found.push_back(child); }
    } children;
    value.accept(&children);
    return children.found;
}

} // namespace sylvite::ir
