// x86 squares two neighbouring i16 and adds them in one instruction. Halide makes neighbours of two
// vectors by interleaving them, which crosses the 16-byte blocks of a register for every pair. This
// pass interleaves within the blocks, and puts only the total in order.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::cpu {

class PairedSquares : public ir::IRMutator {
protected:
    using IRMutator::visit;

    Halide::Expr visit(const ir::Add *sum) override {
        const int lanes = sum->type.lanes();
        std::vector<Halide::Expr> roots;
        if (sum->type.element_of() != Halide::Int(32) || lanes % (2 * kInBlock) != 0 ||
            !add_roots(sum, roots)) {
            return IRMutator::visit(sum);
        }
        if (roots.size() % 2 == 1) {
            roots.push_back(ir::make_zero(roots[0].type()));
        }
        // The first halves of all blocks come first, and then the second halves.
        std::vector<int> places(lanes);
        std::vector<int> pairs(2 * places.size());
        for (int lane = 0; lane < lanes; ++lane) {
            constexpr int kHalf = kInBlock / 2;
            places[lane] = lane / kHalf % 2 * lanes / 2 + lane / kInBlock * kHalf + lane % kHalf;
            pairs[2L * places[lane]] = lane;
            pairs[2L * places[lane] + 1] = lanes + lane;
        }
        Halide::Expr total;
        for (size_t i = 0; i < roots.size(); i += 2) {
            const Halide::Expr both =
                ir::Shuffle::make({mutate(roots[i]), mutate(roots[i + 1])}, pairs);
            const Halide::Expr part =
                ir::VectorReduce::make(ir::VectorReduce::Add, widening_mul(both, both), lanes);
            total = i == 0 ? part : total + part;
        }
        return ir::Shuffle::make({total}, places);
    }

private:
    static constexpr int kInBlock = 8;

    // Says whether every term of `value` is the square of an i16, and adds those to `roots`.
    static bool add_roots(const Halide::Expr &value, std::vector<Halide::Expr> &roots) {
        if (const auto *sum = value.as<ir::Add>()) {
            return add_roots(sum->a, roots) && add_roots(sum->b, roots);
        }
        const ir::Call *product = ir::Call::as_intrinsic(value, {ir::Call::widening_mul});
        if (product == nullptr || !product->args[0].type().is_int() ||
            !ir::equal(product->args[0], product->args[1])) {
            return false;
        }
        roots.push_back(product->args[0]);
        return true;
    }
};

} // namespace sylvite::cpu
