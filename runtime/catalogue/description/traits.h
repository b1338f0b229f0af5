// How one call of an operator behaves within a pipeline.
#pragma once

#include "runtime/catalogue/description/derived_parameters.h"
#include "runtime/catalogue/description/footprint.h"
#include "runtime/catalogue/description/tensor_type.h"

#include <optional>
#include <vector>

namespace sylvite {

enum class Gradient : uint8_t {
    none,
    linear,    // Its adjoint takes dy, and then any tables among the inputs.
    general,   // Its adjoint takes the inputs, and then dy.
    scattered, // Likewise, but its adjoint has `whole` access.
};

// Whether interleaved pixels may be treated as one long row.
enum class FlatUse : uint8_t { never, forward, always };

struct Traits {
    Footprints footprints{};
    FlatUse flat = FlatUse::always;
    Gradient gradient = Gradient::none;
    DerivedParameters derived{};
    std::optional<Layout> layout{}; // Where it is not the `layout` argument.
    // Floats round alike in two strips whose tops are a multiple of this apart.
    int64_t row_period = 1;
    // An operator that does far more arithmetic than it has elements says so here, so that a small
    // call is shared between threads. The unit is a copy of the first result.
    Size work = 0;

    [[nodiscard]] Access access(size_t input) const { return footprints[input].access; }
    // The widest halo of any input.
    [[nodiscard]] int64_t halo() const { return footprints.widest_halo(); }
};

// A tile's margins hold whole pixels, so very deep pixels are better filtered as planes.
inline Condition suits_flat_rows(const Size &channels, int64_t halo) {
    constexpr int64_t kWidestMargin = 8192;
    return halo == 0 ? Condition{1} : channels * (halo + 1) <= kWidestMargin;
}

} // namespace sylvite
