#pragma once

#include "generators/algorithms/byte_table.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_byte_table(ByteTable s, const Image &size, const Target &target) {
    const int lanes = lanes_of(Halide::UInt(8), target);
    s.singles.compute_root().vectorize(x, 8);
    s.pairs.compute_root().vectorize(x, 256);
    schedule_rows(s.result, size.width, size.height, lanes);
    s.looked_up.compute_at(s.result, y).unroll(x, 8, TailStrategy::RoundUp);
}

} // namespace sylvite::cpu
