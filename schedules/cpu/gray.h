// Each usual layout of the input has a loop of its own, in which its loads are dense.
#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_gray(const Halide::ImageParam &input, Func result, const Target &target) {
    // Bytes are narrowed a whole register at a time.
    const Type filled = result.type().bits() == 8 ? result.type() : Halide::Float(32);
    schedule_rows(result, input.width(), input.height(), lanes_of(filled, target));
    result.specialize(input.dim(0).stride() == 1);
    for (const int channels : {3, 4}) {
        result.specialize(input.dim(0).stride() == channels && input.dim(2).stride() == 1);
    }
}

} // namespace sylvite::cpu
