#pragma once

#include "generators/algorithms/row_scan.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_row_scan(RowScan s, const LoopLevel &level, const Target &target) {
    const Var axis = s.sums.args().front();
    const int lanes = lanes_of(s.four.type(), target);
    in_whole_vectors(s.four, level, axis, lanes);
    s.sums.compute_at(level).align_storage(axis, RowScan::kChunk);
    s.sums.update(0).allow_race_conditions().vectorize(s.lead_in.x);
    // No lane reads another of its own chunk.
    Stage scan = s.sums.update(1).allow_race_conditions().vectorize(s.chunks.x);
    scan.never_partition_all();
    // With a constant hop, the compiler keeps the running sums in a register.
    scan.specialize(s.pixel == 1);
    scan.specialize(s.has_wide_pixels).partition(s.chunks.y, Halide::Partition::Auto);
}

} // namespace sylvite::cpu
