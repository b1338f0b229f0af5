// Runs the correlation core's kernels on tensors as they lie.
#pragma once

#include "runtime/dispatch/launchers/correlation_core.h"

namespace sylvite {

struct ColumnOffsets {
    int64_t first, step;
};

// Computes the `chosen` offsets, of which the first is at the core's first_offset. Planar kernels
// take dense rows of f32, a patch of one pixel and a column stride of 1. Others take anything.
void launch_correlation(Call &call, CorrelationCore core, Storage storage, const ImageView &a,
                        const ImageView &b, const ImageView &volume, ColumnOffsets chosen);

// `volume` gives only its size. A planar kernel takes any patch and stride, but `upstream` spread
// over the pixels that the patches cover.
void launch_correlation_grad(Call &call, const CorrelationCore &core, Storage storage,
                             const ImageView &other, const ImageView &volume,
                             const ImageView &upstream, bool for_b, const ImageView &result);

} // namespace sylvite
