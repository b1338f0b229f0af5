// These are tone curves, over samples that run from 0 to 1.
#pragma once

#include "generators/algorithms/arithmetic.h"
#include "generators/algorithms/quick_math.h"

namespace sylvite::algorithm {

inline Expr fraction_of_white(const Expr &sample) {
    const Type real = real_type(sample.type());
    return cast(real, sample) * (1 / cast(real, white(sample.type())));
}

// Returns base ^ exponent, for a positive `exponent` and a `base` that is not negative and came
// from the type `samples`. Bytes can do with six digits.
inline Expr tone_power(const Expr &base, const Expr &exponent, Type samples) {
    const Expr power = cast(base.type(), exponent);
    if (samples != Halide::UInt(8)) {
        return base.type().bits() == 32 ? plain_power(base, power) : power_of(base, power);
    }
    return select(base > 0, falloff(quick_log2(base) * power), 0.0F);
}

// Returns the slope of base ^ exponent, for a float `base` that is not negative and an f64
// `exponent` that is positive.
inline Expr tone_power_slope(const Expr &base, const Expr &exponent) {
    const Type real = base.type();
    const Expr lowered = cast(real, exponent - 1);
    return choose(
        lowered == 0, constant(real, 1),
        exactly(ir::Call::strict_mul, cast(real, exponent), tone_power(base, lowered, real)));
}

// Returns curve(|sample| / white), with the sign of `sample`.
template <typename Curve>
Expr mirrored_curve(const Expr &sample, const Curve &curve) {
    const Expr value = fraction_of_white(sample);
    if (!sample.type().is_float()) {
        return curve(value);
    }
    const Expr size = curve(abs(value));
    return choose(is_less(value, constant(value.type(), 0)), negated(size), size);
}

inline Expr srgb_to_linear(const Expr &sample) {
    return mirrored_curve(sample, [&](const Expr &v) {
        const auto number = [&](double value) { return constant(v.type(), value); };
        return choose(is_less(number(0.04045), v),
                      tone_power((v + number(0.055)) / number(1.055), number(2.4), sample.type()),
                      v / number(12.92));
    });
}

inline Expr linear_to_srgb(const Expr &sample) {
    return mirrored_curve(sample, [&](const Expr &v) {
        const auto number = [&](double value) { return constant(v.type(), value); };
        return choose(is_less(number(0.0031308), v),
                      number(1.055) * tone_power(v, number(1 / 2.4), sample.type()) - number(0.055),
                      v * number(12.92));
    });
}

// These two take floats. A mirrored curve has the same slope on both sides of zero.
inline Expr srgb_to_linear_slope(const Expr &sample) {
    const auto number = [&](double value) { return constant(sample.type(), value); };
    const Expr v = magnitude_of(sample);
    return choose(is_less(number(0.04045), v),
                  tone_power_slope((v + number(0.055)) / number(1.055), Expr(2.4)) / number(1.055),
                  number(1 / 12.92));
}

inline Expr linear_to_srgb_slope(const Expr &sample) {
    const auto number = [&](double value) { return constant(sample.type(), value); };
    const Expr v = magnitude_of(sample);
    return choose(is_less(number(0.0031308), v), number(1.055) * tone_power_slope(v, Expr(1 / 2.4)),
                  number(12.92));
}

// Returns where `sample` lies between two f64 values, from 0 to 1. If they meet or cross, the
// result is a step.
inline Expr place_between(const Expr &sample, const Expr &black, const Expr &top) {
    const Type real = real_type(sample.type());
    const Expr gain = cast(real, 1 / max(top - black, Expr(1e-30)));
    const Expr place = (cast(real, sample) - cast(real, black)) * gain;
    return sample.type().is_float()
               ? lesser_of(greater_of(place, constant(real, 0)), constant(real, 1))
               : clamp(place, 0, 1);
}

// Returns the slope of place_between for a float. As for a clamp, both ends count as inside.
inline Expr place_between_slope(const Expr &sample, const Expr &black, const Expr &top) {
    const Type real = sample.type();
    const Expr is_clipped = is_less(sample, cast(real, black)) || is_less(cast(real, top), sample);
    return choose(is_clipped || top <= black, constant(real, 0),
                  cast(real, 1 / max(top - black, Expr(1e-30))));
}

// Says whether `sample` is above an f64, compared in the sample's own type.
inline Expr exceeds(const Expr &sample, const Expr &value) {
    const Type type = sample.type();
    return type.is_float() ? is_less(cast(type, value), sample)
                           : sample > to_type(type, floor(value)) || is_less(value, Expr(0.0));
}

} // namespace sylvite::algorithm
