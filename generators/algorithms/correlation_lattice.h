// A correlation of single pixels whose offsets are whole strides reads only a lattice of pixels.
// Its gradient is that of a correlation with no stride on the lattice alone, and zero between.
#pragma once

#include "generators/algorithms/correlation_grad.h"

namespace sylvite::algorithm {

struct Lattice {
    Image whole;                    // The other feature map.
    Expr left, top, across, down;   // The first point, and the steps between points.
    Image samples;                  // `whole` at the points.
    CorrelationGradProblem problem; // On the lattice.

    // The gradient of every pixel, from that of the points.
    [[nodiscard]] Func spread_out(const Func &coarse) const {
        RDom point(0, samples.width, 0, samples.height, "point");
        // An image can end before the first point, and then has none.
        point.where(left < whole.width && top < whole.height);
        Func result = define("spread_out", constant(coarse.type(), 0));
        result(unsafe_promise_clamped(left + point.x * across, 0, whole.width - 1),
               unsafe_promise_clamped(top + point.y * down, 0, whole.height - 1), c, n) =
            coarse(point.x, point.y, c, n);
        return result;
    }
};

inline Lattice lattice_of(const Image &other, const CorrelationGradProblem &problem) {
    const auto coarsened = [](const CorrelationAxis<Expr> &axis) {
        return CorrelationAxis<Expr>{axis.origin / axis.stride,
                                     1,
                                     1,
                                     1,
                                     axis.first_offset / axis.stride,
                                     max(axis.offset_step / axis.stride, 1),
                                     axis.offsets};
    };
    Lattice s{other, problem.columns.origin % problem.columns.stride,
              problem.rows.origin % problem.rows.stride, problem.columns.stride,
              problem.rows.stride};
    s.samples = {define("lattice", other.at(clamp_within(s.left + x * s.across, other.width),
                                            clamp_within(s.top + y * s.down, other.height), c, n)),
                 max(ceil_div(other.width - s.left, s.across), 1),
                 max(ceil_div(other.height - s.top, s.down), 1), other.channels, other.batch};
    s.problem = problem;
    s.problem.columns = coarsened(problem.columns);
    s.problem.rows = coarsened(problem.rows);
    return s;
}

} // namespace sylvite::algorithm
