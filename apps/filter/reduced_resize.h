// Makes what `resize` would make of a JPEG from a reduced picture, in which each pixel is the mean
// of a square cell of the full one. libjpeg decodes that in a fraction of the time.
//
// `resize` itself cannot take the reduced picture, whose last cells hang over the edge unless the
// sides are multiples of the cell's: it would move the far pixels by most of a cell. So its weights
// for the full picture are gathered into weights for the cells.
#pragma once

#include "apps/jobs/strips.h"
#include "generators/syntax/binding.h"

namespace sylvite {

// One axis of a resize.
struct ResizedAxis {
    IndexRange source; // These pixels of the full picture are resized.
    int64_t result;

    [[nodiscard]] double ratio() const {
        return static_cast<double>(source.count()) / static_cast<double>(result);
    }
};

// Rows, and then columns.
using ResizedAxes = std::array<ResizedAxis, 2>;

// The largest side of a cell, 1, 2, 4 or 8, that keeps the mean error below one level. `radius` is
// that of the resize's filter, in pixels of its result.
int cell_side_for(const language::BoundCall &resize, int64_t radius, const ResizedAxes &axes,
                  const io::DctCoding &coding);

// The full decode clips each pixel to black and white, and the reduced one clips only their means.
// They differ by several levels where a JPEG's ripples are clipped over much of the picture, as in
// print on pure white. The plan's filters watch for that, and throw this.
struct ClippedDetail : std::exception {};

// `reduced` is the type of the picture of cells.
StripPlan plan_reduced_resize(const language::BoundCall &resize, int64_t radius,
                              const ResizedAxes &axes, const io::DctCoding &coding, int cell_side,
                              const TensorType &reduced);

} // namespace sylvite
