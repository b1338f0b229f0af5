// These sums of weighted taps stay right when samples are not finite, and when taps are many.
#pragma once

#include "generators/algorithms/float_pair.h"
#include "generators/algorithms/fold.h"

namespace sylvite::algorithm {

// Returns the mask with which `with_mask` keeps a value of `type`, unless `weight` is zero.
inline Expr mask_of(const Expr &weight, Type type) {
    const Type bits = Halide::UInt(type.bits());
    return select(weight == 0, bits.min(), bits.max());
}

inline Expr with_mask(const Expr &value, const Expr &mask) {
    return reinterpret(value.type(), reinterpret(mask.type(), value) & mask);
}

// Returns weight * sample, except that a weight of zero gives zero even for NaN and infinity. The
// sample's bits are masked, which is one instruction where a whole vector shares the weight.
inline Expr weighted(const Expr &weight, const Expr &sample) {
    if (const auto known = ir::as_const_float(ir::simplify(weight))) {
        return *known == 0 ? constant(sample.type(), 0) : weight * sample;
    }
    return weight * with_mask(sample, mask_of(weight, sample.type()));
}

// Every addition in f32 rounds, and equal terms all round the same way, so a long sum drifts. This
// one is taken with `precision` where `is_long` holds. It has a loop for each case, of which only
// one has any taps, so the choice can be made at run time. `term` is given an RDom with the extents
// `counts`.
template <typename Term>
Func sum_in_either_width(const std::string &name, const std::vector<Var> &axes,
                         const std::vector<Expr> &counts, const Expr &is_long, Precision precision,
                         const Term &term) {
    const auto taps_if = [&](const Expr &is_used, const std::string &suffix) {
        Halide::Region region;
        for (const Expr &count : counts) {
            region.emplace_back(0, count);
        }
        region.back().extent = select(is_used, counts.back(), 0);
        return RDom(region, name + suffix);
    };
    Func sums(name + "_sums");
    const Type held = precision == Precision::f64 ? Halide::Float(64) : Halide::UInt(64);
    sums(axes) = Tuple(0.0F, ir::make_zero(held));
    const Expr next = term(taps_if(is_long, "_long_tap"));
    if (precision == Precision::f64) {
        const Expr wide = sums(axes)[1] + cast<double>(next);
        sums(axes) = Tuple(cast<float>(wide), wide);
    } else {
        const FloatPair wide = compensated_sum(unpacked(sums(axes)[1]), next);
        sums(axes) = Tuple(wide.high, packed(wide));
    }
    sums(axes) = Tuple(sums(axes)[0] + term(taps_if(!is_long, "_tap")), Halide::undef(held));
    Func sum(name);
    sum(axes) = sums(axes)[0];
    return sum;
}

// This is sum_of from tap 0, except that more than `most_in_f32` terms of f32 are summed with
// `precision`.
template <typename Term>
Func long_sum_of(const std::string &name, const std::vector<Var> &axes, const Expr &count,
                 std::optional<int> most_in_f32, Precision precision, const Term &term) {
    if (!most_in_f32 || Expr(term(0)).type().bits() == 64 || ir::can_prove(count <= *most_in_f32)) {
        return sum_of(name, axes, {0, count}, term);
    }
    return sum_in_either_width(name, axes, {count}, count > *most_in_f32, precision,
                               [&](const RDom &tap) { return term(tap.x); });
}

} // namespace sylvite::algorithm
