#pragma once

#include "generators/ops/row_scan.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_row_scan(RowScan s, const LoopLevel &level, const Target &target) {
    const Var axis = s.sums.args().front();
    const int lanes = lanes_of(s.four.type(), target);
    in_whole_vectors(s.four, level, axis, lanes);
    s.sums.compute_at(level).align_storage(axis, RowScan::kChunk);
    s.sums.never_partition_all().vectorize(axis, lanes, TailStrategy::RoundUp);
    s.sums.specialize(s.has_wide_pixels).partition(axis, Halide::Partition::Auto);
    // No lane reads another of its own chunk.
    s.sums.update().allow_race_conditions().vectorize(s.chunks.x);
}

} // namespace sylvite::cpu
