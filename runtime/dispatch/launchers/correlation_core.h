// The core that every variant of correlation runs on.
#pragma once

#include "runtime/catalogue/correlation.h"
#include "runtime/core/call.h"
#include "runtime/core/image_view.h"

namespace sylvite {

struct CorrelationCore {
    CorrelationAxis<int64_t> columns, rows;
    int64_t groups; // Of consecutive channels, each with a volume of its own.
    double scale;
    bool is_mirrored = false; // Then dx counts down from the last offset.
};

// Channel (group * rows.offsets + dy) * columns.offsets + dx of `volume` is for offset (dx, dy).
// All views are aligned, and may have any strides that fit a kernel.
void correlate(Call &call, const CorrelationCore &core, const ImageView &a, const ImageView &b,
               const ImageView &volume);

using ImagePair = std::array<ImageView, 2>; // For a, and for b.

void correlate_grad(Call &call, const CorrelationCore &core, const ImagePair &inputs,
                    const ImageView &upstream, const ImagePair &gradients);

} // namespace sylvite
