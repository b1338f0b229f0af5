// Taking every second, third or fourth float out of a run costs several shuffles. Where a kernel
// sums such slices, this pass does as much of the shuffling as it can once, after the sum.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::cpu {

class LateSlices : public ir::IRMutator {
public:
    // Registers of two blocks, as AVX2 has, take a shuffle of their own to cross between those.
    explicit LateSlices(bool has_two_blocks) : has_two_blocks_(has_two_blocks) {}

protected:
    using IRMutator::visit;

    Halide::Expr visit(const ir::Add *sum) override { return sliced_last(sum); }
    Halide::Expr visit(const ir::Sub *difference) override { return sliced_last(difference); }

private:
    // It rebuilds arithmetic on slices and scalars, with `lanes` lanes and each slice replaced.
    struct Rebuilder {
        int stride, lanes;
        std::function<Halide::Expr(const ir::Shuffle &)> replacement;
        int slices = 0, operations = 0;

        // The result is undefined if `value` has any other part, or a replacement is undefined.
        Halide::Expr rebuilt(const Halide::Expr &value) {
            if (const auto *same = value.as<ir::Broadcast>()) {
                return same->value.type().is_scalar() ? ir::Broadcast::make(same->value, lanes)
                                                      : Halide::Expr();
            }
            if (const auto *slice = value.as<ir::Shuffle>()) {
                const bool fits = slice->is_slice() && slice->slice_stride() == stride &&
                                  slice->vectors.size() == 1 &&
                                  slice->vectors[0].type().lanes() == stride * slice->type.lanes();
                ++slices;
                return fits ? replacement(*slice) : Halide::Expr();
            }
            return value.as<ir::Add>() != nullptr   ? both_rebuilt(*value.as<ir::Add>())
                   : value.as<ir::Sub>() != nullptr ? both_rebuilt(*value.as<ir::Sub>())
                   : value.as<ir::Mul>() != nullptr ? both_rebuilt(*value.as<ir::Mul>())
                                                    : Halide::Expr();
        }

        template <typename Operation>
        Halide::Expr both_rebuilt(const Operation &operation) {
            ++operations;
            const Halide::Expr a = rebuilt(operation.a);
            const Halide::Expr b = a.defined() ? rebuilt(operation.b) : a;
            return b.defined() ? Operation::make(a, b) : b;
        }
    };

    template <typename Sum>
    Halide::Expr sliced_last(const Sum *sum) {
        Halide::Expr made;
        if (sum->type.is_vector() && sum->type.is_float()) {
            made = has_two_blocks_ ? within_blocks(sum) : made;
            for (const int channels : {3, 4}) {
                made = made.defined() ? made : while_packed(sum, channels);
            }
        }
        return made.defined() ? made : IRMutator::visit(sum);
    }

    // One channel of several rows or images is summed with the others, which then share that work.
    static Halide::Expr while_packed(const Halide::Expr &sum, int channels) {
        const int lanes = sum.type().lanes();
        int channel = -1;
        Rebuilder packed{channels, channels * lanes, [&](const ir::Shuffle &slice) {
                             channel = channel < 0 ? slice.slice_begin() : channel;
                             return slice.slice_begin() == channel ? slice.vectors[0]
                                                                   : Halide::Expr();
                         }};
        const Halide::Expr whole = packed.rebuilt(sum);
        // With few operations, little is lost even if no other channel is wanted.
        return whole.defined() && packed.slices > 1 && packed.operations < 2 * packed.slices
                   ? ir::Shuffle::make_slice(whole, channel, channels, lanes)
                   : Halide::Expr();
    }

    // Even and odd columns are taken within blocks, which leaves the two middle pairs of each
    // register swapped until the sum is whole.
    static Halide::Expr within_blocks(const Halide::Expr &sum) {
        constexpr std::array kSwapped{0, 1, 4, 5, 2, 3, 6, 7};
        constexpr int kLanes = kSwapped.size();
        const int lanes = sum.type().lanes();
        if (sum.type().bits() != 32 || lanes % kLanes != 0) {
            return {};
        }
        const auto order = [&](int first, int stride) {
            std::vector<int> indices(lanes);
            for (int lane = 0; lane < lanes; ++lane) {
                indices[lane] =
                    first + stride * (lane / kLanes * kLanes + kSwapped.at(lane % kLanes));
            }
            return indices;
        };
        Rebuilder swapped{2, lanes, [&](const ir::Shuffle &slice) {
                              return ir::Shuffle::make(slice.vectors,
                                                       order(slice.slice_begin(), 2));
                          }};
        const Halide::Expr whole = swapped.rebuilt(sum);
        return whole.defined() && swapped.slices > 1 ? ir::Shuffle::make({whole}, order(0, 1))
                                                     : Halide::Expr();
    }

    bool has_two_blocks_;
};

} // namespace sylvite::cpu
