// Each channel reads its pixel's alpha, so all of a pixel is done at once.
#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_alpha_step(Func result, const Image &size, const Target &target) {
    result.reorder(c, x).vectorize(x, lanes_of(Halide::Float(32), target),
                                   TailStrategy::GuardWithIf);
    if (const auto channels = literal(size.channels)) {
        result.bound(c, 0, static_cast<int>(*channels)).unroll(c);
    }
    parallel_strips(result, rows_per_task(size.width, size.height), {n});
}

} // namespace sylvite::cpu
