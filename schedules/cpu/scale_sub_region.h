// One pass over the rows. It writes each element once, so the tensor that is added may be the
// output.
#pragma once

#include "generators/algorithms/scale_sub_region.h"
#include "schedules/cpu/streams.h"
#include "schedules/knobs.h"

namespace sylvite::cpu {

// Returns when a plane has enough rows to repay a table of its margins, which is as long as one.
// The table doubles the code, so only the usual type has it.
inline Expr shares_rows(const Image &image) {
    constexpr int kFewestRows = 16;
    return image.type() == Halide::Float(32) ? image.height >= kFewestRows : Expr();
}

// `unrolled_rows` counts the streams, and `vectors` the vectors in a step of each. Every
// vector of a row's last step is a masked store, so wide steps are slow in all but long rows.
//
// A step holds up to five broadcast limits and the factor in registers, and three more for each
// vector. Each stream reads a table as long as a row again for every row: 12 KB of L1 for a plane
// of 56 x 56.
inline void schedule_scaled_rows(ScaledRows s, const Image &image, const Expr &pixel,
                                 GroupKnobs &knobs, const Target &target) {
    fill_in(knobs, {.vectors = 1, .prefetch = 2048, .unrolled_rows = 1});
    schedule_rows_in_streams(s.result, image, knobs.unrolled_rows,
                             knobs.vectors * lanes_of(real_type(image.type()), target));
    const int lanes = lanes_of(Halide::Int(32), target);
    if (const Expr shares = shares_rows(image); shares.defined()) {
        s.result.specialize(shares);
        in_whole_vectors(s.row_margins, LoopLevel::root(), x, lanes);
        s.row_margins.parallel(n);
    }
    s.limits.compute_root();
    if (literal(pixel) != 1) {
        s.channel_in_pixel.compute_root().vectorize(x, lanes, TailStrategy::RoundUp);
    }
}

} // namespace sylvite::cpu
