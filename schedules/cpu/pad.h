// Padding with a constant is a copy of rows, in which only the vectors at the ends are masked.
#pragma once

#include "schedules/cpu/streams.h"
#include "schedules/knobs.h"

namespace sylvite::cpu {

// Nothing is kept in cache, and a step needs only the constant and its own vectors in registers. In
// long rows, `unrolled_rows` counts the streams, and `vectors` the vectors in a step of each.
inline void schedule_pad_constant(Func result, const Image &size, GroupKnobs &knobs,
                                  const Target &target) {
    const int lanes = lanes_of(result.type(), target);
    // The special loops multiply the code, so only elements of the usual size have them.
    if (result.type().bytes() == 4) {
        fill_in(knobs, {.vectors = 2, .unrolled_rows = 2});
        constexpr int kLongRow = 512;
        schedule_rows_in_streams(result.specialize(size.width >= kLongRow), size,
                                 knobs.unrolled_rows, knobs.vectors * lanes);
        // A masked store is slow enough to matter in a short row, so the last vector overlaps.
        Stage short_rows = result.specialize(size.width >= lanes);
        short_rows.vectorize(x, lanes, TailStrategy::ShiftInwards);
        parallel_strips(short_rows, rows_per_task(size.width, size.height));
    }
    schedule_rows(result, size.width, size.height, lanes);
}

} // namespace sylvite::cpu
