// OpenCV's INTER_NEAREST: along each axis, output j copies input floor(j * (1 / scale)).
//
// Where j / scale is a whole number, the two roundings in f64 may leave the product just below it,
// and OpenCV then takes the pixel before. So this repeats its arithmetic, and not the exact ratio.
#pragma once

#include "generators/algorithms/resize.h"

namespace sylvite::algorithm {

// `scale` is an f64 that gives the result's size when it multiplies the input's and is rounded.
inline Expr floor_position(const Resampling &axis, const Expr &scale, const Expr &j) {
    const Expr step = exactly(ir::Call::strict_div, Expr(1.0), scale);
    const Expr place = exactly(ir::Call::strict_mul, cast<double>(clamp_within(j, axis.to)), step);
    return clamp_within(cast<int32_t>(place), axis.from);
}

// Returns the band that sums, for input i, the outputs that copied it. Those lie within half a
// pixel of the range from i * to / from to (i + 1) * to / from.
inline Band floor_adjoint_band(const Resampling &axis, const Expr &scale) {
    Band band{axis.to, axis.from, min(ceil_div(axis.to, axis.from) + 2, axis.to),
              [=](const Expr &i) {
                  return cast<int32_t>(cast<int64_t>(clamp_within(i, axis.from)) * axis.to /
                                       axis.from);
              },
              Func("adjoint_weight")};
    band.precision = axis.precision;
    band.first_table(x) = band.first(x);
    const Expr output = band.first_table(x) + y;
    band.weight(x, y) =
        select(output < axis.to && floor_position(axis, scale, output) == x, Expr(1.0), Expr(0.0));
    return band;
}

} // namespace sylvite::algorithm
