// This is the scatter of accumulation.h for a device, where every step has a thread and adds
// atomically. Integers give the same sums in any order, and floats are summed in fixed point.
//
// The steps are numbered in the order of the loops. A block takes a run of them, a turn at a time,
// and in each turn its lanes take neighbouring steps.
#pragma once

#include "generators/algorithms/accumulation.h"
#include "generators/algorithms/fixed_point_sum.h"
#include "generators/algorithms/fold.h"

namespace sylvite::algorithm {

struct AtomicAccumulation {
    static constexpr int kLanes = 256;

    Var lane{"lane"}, block{"block"}, copy{"copy"};
    Func deposits;
    std::vector<Var> own_axes, target_axes;
    // These are the deposits, the lanes and the turns, and then the blocks unless it has `local`.
    RDom steps;
    // A small result of integers is first summed by each block, indexed (x, y, c, n, block).
    Func local;
    RDom blocks;
    // Any other has several copies, indexed (x, y, c, n, copy), so that threads seldom meet.
    Func copies;
    std::vector<Func> tops; // For floats, these find the largest amount.
    Func result;
};

class AtomicAccumulator {
public:
    // No amount's magnitude exceeds `largest`.
    AtomicAccumulator(const std::vector<Addition> &additions, const AccumulationShape &shape,
                      double largest)
        : additions_(additions), shape_(shape), largest_(largest) {
        s_.deposits = deposits_of(additions, shape);
        for (size_t i = 0; i < axes_.size(); ++i) {
            const bool is_own = !additions[0].targets.at(i).defined();
            (is_own ? s_.own_axes : s_.target_axes).push_back(axes_.at(i));
            elements_ *= is_own ? Expr(1) : shape.extents().at(i);
        }
        for (const Expr &count : shape.counts) {
            steps_ *= count;
        }
    }

    AtomicAccumulation run() {
        // This many i32 fill 32 KiB of shared memory.
        constexpr int64_t kMostLocal = 8192;
        const int64_t elements = literal(elements_).value_or(INT64_MAX);
        if (!shape_.type.is_float() && elements <= kMostLocal) {
            // A block has several steps for each element that it must clear and then pass on.
            turns_ = std::max(16, static_cast<int>(4 * elements / kLanes));
            if (largest_ * turns_ * kLanes * deposit_count() < 0x1p31) {
                sum_in_blocks();
                return s_;
            }
        }
        turns_ = 8;
        sum_in_copies();
        return s_;
    }

private:
    static constexpr int kLanes = AtomicAccumulation::kLanes;

    [[nodiscard]] int deposit_count() const { return static_cast<int>(additions_.size()); }

    // Halide infers wrong bounds for an empty loop, so there is always a block.
    [[nodiscard]] Expr block_count() const {
        return ir::simplify(max(cast<int>(ceil_div(steps_, turns_ * kLanes)), 1));
    }

    // A step past the last has an amount of 0. Only the block's first step needs 64 bits, and
    // the others are counted on from there.
    [[nodiscard]] Deposited step(const Expr &deposit, const Expr &lane, const Expr &turn,
                                 const Expr &block) const {
        Expr first = cast<int64_t>(block) * (turns_ * kLanes);
        Expr carry = cast<uint32_t>(turn * kLanes + lane);
        Expr is_real = steps_ > 0;
        std::vector<Expr> at;
        for (const Expr &given : shape_.counts) {
            const Expr count = ir::simplify(max(given, 1));
            const Expr bound = cast<uint32_t>(count);
            Expr index;
            if (at.size() + 1 == shape_.counts.size()) {
                const Expr whole = cast<uint32_t>(first) + carry;
                is_real = is_real && whole < bound;
                index = min(whole, bound - 1);
            } else {
                const Expr whole = cast<uint32_t>(first % count) + carry;
                first /= count;
                carry = whole / bound;
                index = whole - carry * bound;
            }
            at.push_back(unsafe_promise_clamped(cast<int>(index), 0, count - 1));
        }
        Deposited found = deposited(s_.deposits, additions_, shape_, deposit, at);
        found.amount = select(is_real, found.amount, ir::make_zero(found.amount.type()));
        return found;
    }

    void sum_in_blocks() {
        s_.steps = RDom(0, deposit_count(), 0, kLanes, 0, turns_, "step");
        Deposited each = step(s_.steps.x, s_.steps.y, s_.steps.z, s_.block);
        each.place.emplace_back(s_.block);
        s_.local = Func("local_sums");
        s_.local(x, y, c, n, s_.block) = 0;
        s_.local(each.place) += cast<int32_t>(each.amount);
        s_.blocks = RDom(0, block_count(), "each_block");
        s_.result = define("accumulated", ir::make_zero(shape_.type));
        s_.result(x, y, c, n) += cast(shape_.type, s_.local(x, y, c, n, s_.blocks));
    }

    // Returns the greatest finite magnitude of an amount, for each place along the own axes.
    Expr top_amount() {
        constexpr int kMostGroups = 256;
        const Expr groups = min(block_count(), kMostGroups);
        const auto over = [&](std::vector<Var> first) {
            first.insert(first.end(), s_.own_axes.begin(), s_.own_axes.end());
            return first;
        };
        const auto at = [&](std::vector<Expr> first) {
            first.insert(first.end(), s_.own_axes.begin(), s_.own_axes.end());
            return first;
        };
        const auto greatest = [&](const std::vector<Var> &axes, const Expr &magnitude) {
            Func top("top_amount");
            top(axes) = ir::make_zero(magnitude.type());
            top(axes) = max(top(axes), magnitude);
            return s_.tops.emplace_back(top);
        };
        const RDom taps(0, deposit_count(), 0, turns_, 0, ceil_div(block_count(), groups), "tap");
        const Expr block = min(taps.z * groups + s_.block, block_count() - 1);
        const Func in_thread = greatest(
            over({s_.lane, s_.block}),
            finite_magnitude(cast(shape_.type, step(taps.x, s_.lane, taps.y, block).amount)));
        const RDom group(0, groups, "group");
        const Func in_lane = greatest(over({s_.lane}), in_thread(at({s_.lane, group})));
        const RDom lane(0, kLanes, "each_lane");
        return greatest(over({}), in_lane(at({lane})))(at({}));
    }

    void sum_in_copies() {
        // Copies stay within the cache, and take several additions for each element.
        constexpr int kMostCopied = 1 << 16;
        constexpr int kMostCopies = 128;
        const Expr copies = ir::simplify(
            cast<int>(clamp(min(steps_ / 16, kMostCopied) / max(elements_, 1), 1, kMostCopies)));
        s_.steps = RDom(0, deposit_count(), 0, kLanes, 0, turns_, 0, block_count(), "step");
        Deposited each = step(s_.steps.x, s_.steps.y, s_.steps.z, s_.steps.w);
        const Expr copy = unsafe_promise_clamped((s_.steps.y + s_.steps.w) % copies, 0, copies - 1);
        s_.copies = Func("copies");
        const auto total = [&](int first) -> Expr {
            return sum_of("total", {x, y, c, n}, {0, copies}, [&](const Expr &one) -> Expr {
                return s_.copies(x, y, c, n, first * copies + one);
            })(x, y, c, n);
        };
        if (!shape_.type.is_float()) {
            each.place.push_back(copy);
            s_.copies(x, y, c, n, s_.copy) = ir::make_zero(shape_.partial_type);
            s_.copies(each.place) += cast(shape_.partial_type, each.amount);
            s_.result = define("accumulated", cast(shape_.type, total(0)));
            return;
        }
        const FixedPointSum sum(top_amount(), cast<float>(steps_) * deposit_count());
        const Expr amount = cast(shape_.type, each.amount);
        each.place.push_back(FixedPointSum::slot_of(amount) * copies + copy);
        s_.copies(x, y, c, n, s_.copy) = Expr(uint64_t{0});
        s_.copies(each.place) += sum.addend(amount);
        s_.result = define("accumulated", sum.value(total(0), total(1)));
    }

    const std::vector<Addition> &additions_;
    const AccumulationShape &shape_;
    double largest_;
    std::array<Var, 4> axes_{x, y, c, n};
    // These count the targets and the steps of one place along the own axes.
    Expr elements_{int64_t{1}}, steps_{int64_t{1}};
    int turns_ = 0;
    AtomicAccumulation s_;
};

} // namespace sylvite::algorithm
