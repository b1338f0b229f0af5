// How one call of an operator behaves within a pipeline.
#pragma once

#include "runtime/catalogue/description/tensor_type.h"

#include <optional>
#include <vector>

namespace sylvite {

// Which input pixels a tile of the result needs. Each allows less fusion than the one before.
enum class Access : uint8_t {
    stencil, // Those within `halo` of the tile.
    scaled,  // Dense rows somewhere else. Only pointwise work is fused into the reads.
    distant, // Dense rows from anywhere, so the input must be in memory.
    gather,  // Single elements from anywhere.
    whole,   // It has a schedule of its own, and fuses with nothing.
};

enum class Gradient : uint8_t {
    none,
    linear,    // Its adjoint takes dy, and then any tables among the inputs.
    general,   // Its adjoint takes the inputs, and then dy.
    scattered, // Likewise, but its adjoint has `whole` access.
};

// Whether interleaved pixels may be treated as one long row.
enum class FlatUse : uint8_t { never, forward, always };

// A whole number that the algorithm needs, worked out from the arguments and the inputs' sizes.
struct DerivedParameter {
    std::string_view name;
    Size value;
};

struct Traits {
    Access access = Access::stencil;
    int64_t halo = 0;
    FlatUse flat = FlatUse::always;
    Gradient gradient = Gradient::none;
    std::vector<DerivedParameter> derived{};
    std::optional<Layout> layout{}; // Where it is not the `layout` argument.
    int64_t row_period =
        1; // Floats round alike in two strips whose tops are a multiple of this apart.
};

// For a result that is its input moved by up to `distance` pixels.
inline Access access_of_shift(const Size &distance) {
    return (distance <= 16).is_certain() ? Access::stencil : Access::scaled;
}

} // namespace sylvite
