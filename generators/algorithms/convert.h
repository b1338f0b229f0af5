#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

// Converts `value` to `type`. With `rescale`, white stays white.
inline Expr convert(const Expr &value, Type type, const Expr &rescale) {
    const Type real = real_type(value.type()).bits() > real_type(type).bits()
                          ? real_type(value.type())
                          : real_type(type);
    const auto range = [&](Type of) { return select(rescale, cast(real, white(of)), 1); };
    // This needs a true division, because 255 * (1 / 255) need not be 1.
    using ir::Call;
    const Expr scaled = type.is_float() ? cast(real, value) : cast(real, value) * range(type);
    return to_type(type, value.type().is_float()
                             ? scaled
                             : exactly(Call::strict_div, scaled, range(value.type())));
}

} // namespace sylvite::algorithm
