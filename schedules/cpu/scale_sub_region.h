// One pass over the rows. It writes each element once, so the tensor that is added may be the
// output.
#pragma once

#include "generators/algorithms/scale_sub_region.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_scale_sub_region(ScaleSubRegion s, const Image &size, const Expr &pixel,
                                      const Target &target) {
    schedule_rows(s.result, size.width, size.height, lanes_of(real_type(s.result.type()), target));
    if (!literal(pixel)) {
        s.result.specialize(pixel == 1);
    }
    if (literal(pixel) != 1) {
        s.channel_in_pixel.compute_root();
    }
}

} // namespace sylvite::cpu
