// Taking one channel out of packed floats costs three shuffles. Where a kernel sums several packed
// rows or images channel by channel, this pass sums them while they are packed, and takes the
// channel out of the result. The other channels then share that sum.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::cpu {

class LateSlices : public ir::IRMutator {
protected:
    using IRMutator::visit;

    Halide::Expr visit(const ir::Add *sum) override { return sliced_last(sum); }
    Halide::Expr visit(const ir::Sub *difference) override { return sliced_last(difference); }

private:
    struct Found {
        int channels;
        int channel = -1;
        int slices = 0, operations = 0;
    };

    template <typename Sum>
    Halide::Expr sliced_last(const Sum *sum) {
        for (const int channels : {3, 4}) {
            Found found{channels};
            const bool is_of_floats = sum->type.is_vector() && sum->type.is_float();
            const Halide::Expr whole = is_of_floats ? packed(sum, found) : Halide::Expr();
            // With few operations, nothing is lost even if no other channel is wanted.
            if (whole.defined() && found.slices > 1 && found.operations < 2 * found.slices) {
                return ir::Shuffle::make_slice(whole, found.channel, channels, sum->type.lanes());
            }
        }
        return IRMutator::visit(sum);
    }

    // Returns `value` for all the channels at once, or nothing if it is not made of just one.
    static Halide::Expr packed(const Halide::Expr &value, Found &found) {
        const int lanes = value.type().lanes() * found.channels;
        if (const auto *same = value.as<ir::Broadcast>()) {
            return same->value.type().is_scalar() ? ir::Broadcast::make(same->value, lanes)
                                                  : Halide::Expr();
        }
        if (const auto *slice = value.as<ir::Shuffle>()) {
            const bool is_channel = slice->is_slice() && slice->slice_stride() == found.channels &&
                                    slice->vectors.size() == 1 &&
                                    slice->vectors[0].type().lanes() == lanes &&
                                    (found.slices == 0 || slice->slice_begin() == found.channel);
            found.channel = slice->slice_begin();
            ++found.slices;
            return is_channel ? slice->vectors[0] : Halide::Expr();
        }
        return value.as<ir::Add>() != nullptr   ? both_packed(*value.as<ir::Add>(), found)
               : value.as<ir::Sub>() != nullptr ? both_packed(*value.as<ir::Sub>(), found)
               : value.as<ir::Mul>() != nullptr ? both_packed(*value.as<ir::Mul>(), found)
                                                : Halide::Expr();
    }

    template <typename Operation>
    static Halide::Expr both_packed(const Operation &operation, Found &found) {
        ++found.operations;
        const Halide::Expr a = packed(operation.a, found);
        const Halide::Expr b = a.defined() ? packed(operation.b, found) : a;
        return b.defined() ? Operation::make(a, b) : b;
    }
};

} // namespace sylvite::cpu
