// A kernel holds an f16 or a bf16 as its 16 bits, so that no target needs arithmetic on halves.
// Conversions round to nearest with ties to even, and keep infinities and NaN.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

// Narrows an f64 to an f32 that rounds to the same half, by rounding to odd: the f32 is cut toward
// zero, and its last bit is set if anything was lost.
inline Expr rounded_to_odd(const Expr &value) {
    using Halide::reinterpret;
    const Expr nearest = reinterpret<uint32_t>(cast<float>(value));
    // Magnitudes have the order of their bits. The mask keeps the two casts from cancelling.
    const Expr kept = reinterpret<uint64_t>(cast<double>(reinterpret<float>(nearest & 0x7FFFFFFF)));
    const Expr whole = reinterpret<uint64_t>(value) & Expr(uint64_t{INT64_MAX});
    return reinterpret<float>((nearest - cast<uint32_t>(kept > whole)) |
                              cast<uint32_t>(kept != whole));
}

inline Expr from_bf16(const Expr &bits) {
    return Halide::reinterpret<float>(cast<uint32_t>(bits) << 16);
}

inline Expr to_bf16(const Expr &value) {
    const Expr bits = Halide::reinterpret<uint32_t>(value);
    const Expr nearest = bits + 0x7FFF + ((bits >> 16) & 1);
    return cast<uint16_t>(select(is_not_number(value), bits | 0x400000, nearest) >> 16);
}

// An f32's exponent is biased by 112 more than an f16's, and it has 13 more bits of fraction.
inline Expr from_f16(const Expr &bits) {
    using Halide::reinterpret;
    const Expr size = cast<uint32_t>(bits & 0x7FFF);
    const Expr subnormal = reinterpret<uint32_t>(cast<float>(cast<int32_t>(size)) * 0x1p-24F);
    const Expr rebiased =
        (size << 13) + select(size >= 0x7C00, cast<uint32_t>(224 << 23), 112 << 23);
    return reinterpret<float>(select(size < 0x400, subnormal, rebiased) |
                              (cast<uint32_t>(bits & 0x8000) << 16));
}

inline Expr to_f16(const Expr &value) {
    using Halide::reinterpret;
    const Expr bits = reinterpret<uint32_t>(value);
    const Expr size = bits & 0x7FFFFFFF;
    // The last bit of one half is worth the least f16, so the sum rounds a subnormal one.
    const Expr subnormal =
        reinterpret<uint32_t>(exactly(ir::Call::strict_add, reinterpret<float>(size), 0.5F)) -
        0x3F000000;
    const Expr normal = min((size - (112 << 23) + 0xFFF + ((size >> 13) & 1)) >> 13, 0x7C00);
    const Expr rounded = select(size > 0x7F800000, 0x7E00, size < (113 << 23), subnormal, normal);
    return cast<uint16_t>(rounded | ((bits >> 16) & 0x8000));
}

// OpenCL has the conversions only in an extension.
inline bool converts_f16(const Halide::Target &target) {
    return target.has_feature(target.has_gpu_feature() ? Halide::Target::CUDA
                                                       : Halide::Target::F16C);
}

// A format that is known only at run time costs both conversions, and a choice between them.
struct HalfFormat {
    Expr is_bf16;
    bool has_instructions = false; // They are for f16.

    [[nodiscard]] Expr widened(const Expr &bits) const {
        return either(from_bf16(bits), has_instructions
                                           ? cast<float>(reinterpret(Halide::Float(16), bits))
                                           : from_f16(bits));
    }

    [[nodiscard]] Expr narrowed(const Expr &value) const {
        return either(to_bf16(value), has_instructions ? Halide::reinterpret<uint16_t>(
                                                             cast(Halide::Float(16), value))
                                                       : to_f16(value));
    }

private:
    [[nodiscard]] Expr either(const Expr &for_bf16, const Expr &for_f16) const {
        const Expr known = ir::simplify(is_bf16);
        return ir::is_const_one(known)    ? for_bf16
               : ir::is_const_zero(known) ? for_f16
                                          : choose(is_bf16, for_bf16, for_f16);
    }
};

} // namespace sylvite::algorithm
