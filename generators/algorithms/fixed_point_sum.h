// Floats that threads add in no fixed order are summed as i64, which gives the same bits in any
// order. The unit is a power of two, as small as lets the sum of all terms fit. A sum of `count`
// terms so keeps about 61 - log2(count) bits below the largest of them.
//
// Each sum has two slots. The second counts the terms that are +infinity, and in its upper half
// those that are -infinity. NaN counts as both.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

// Returns the bits of a finite float's magnitude, which are in its order, and otherwise 0.
inline Expr finite_magnitude(const Expr &value) {
    const Type bits = Halide::UInt(value.type().bits());
    return select(is_finite_number(value), reinterpret(bits, value) << 1 >> 1, 0);
}

class FixedPointSum {
public:
    static constexpr int kSlots = 2;

    // `top` is the greatest finite_magnitude among the terms, and `count` is an f32.
    FixedPointSum(const Expr &top, const Expr &count)
        : real_(Halide::Float(top.type().bits())), fraction_bits_(real_.bits() == 32 ? 23 : 52),
          bias_(real_.bits() == 32 ? 127 : 1023) {
        const Expr count_bits = (Halide::reinterpret<int32_t>(max(count, 1.0F)) >> 23) - 126;
        const Expr term_bits = max(cast<int>(top >> fraction_bits_), 1) - bias_ + 1;
        places_ = 62 - count_bits - term_bits;
    }

    [[nodiscard]] static Expr slot_of(const Expr &term) {
        return select(is_finite_number(term), 0, 1);
    }

    // Returns what `term` adds to its slot.
    [[nodiscard]] Expr addend(const Expr &term) const {
        const Expr zero = constant(real_, 0);
        const Expr is_finite = is_finite_number(term);
        const Expr count =
            cast<uint64_t>(!is_less(term, zero)) | cast<uint64_t>(!is_less(zero, term)) << 32;
        const Expr units = cast<int64_t>(round(scaled(choose(is_finite, term, zero), places_)));
        // Halide would merge a cast of `units` to u64 with the one before, which loses the sign.
        return cast<uint64_t>(select(is_finite, units, Halide::reinterpret<int64_t>(count)));
    }

    // The slots are u64, so that they may wrap on the way.
    [[nodiscard]] Expr value(const Expr &units, const Expr &infinities) const {
        const Expr falls = infinities >> 32 != 0;
        const Expr finite = scaled(cast(real_, Halide::reinterpret<int64_t>(units)), -places_);
        return choose(cast<uint32_t>(infinities) != 0,
                      choose(falls, constant(real_, NAN), real_.max()),
                      choose(falls, real_.min(), finite));
    }

private:
    // It takes two steps, because 2^places may itself be out of range.
    [[nodiscard]] Expr scaled(Expr value, const Expr &places) const {
        for (const Expr &part : {places / 2, places - places / 2}) {
            const Expr field = cast(Halide::UInt(real_.bits()), part + bias_);
            value =
                exactly(ir::Call::strict_mul, value, reinterpret(real_, field << fraction_bits_));
        }
        return value;
    }

    Type real_;
    int fraction_bits_, bias_;
    Expr places_; // A term is multiplied by 2 to this power.
};

} // namespace sylvite::algorithm
