// Runs of samples of any real type, to and from the floats that host code works in.
#pragma once

#include "runtime/base/element_type.h"

#include <cstddef>
#include <span>

namespace sylvite {

// Whether the functions below take `type`.
bool is_real_sample(ElementType type);

// Whether floats would round some of its values, so that it needs doubles.
inline bool needs_doubles(ElementType type) {
    return size_of(type) >= 4 && type != ElementType::f32;
}

// `Real` is float or double.
template <typename Real>
void load_samples(const std::byte *from, ElementType type, std::span<Real> to);

// Multiplies by `scale`. Integers round to nearest with ties to even, saturate, and take NaN to 0.
template <typename Real>
void store_samples(std::span<const Real> from, double scale, ElementType type, std::byte *to);

} // namespace sylvite
