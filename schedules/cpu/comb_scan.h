#pragma once

#include "generators/algorithms/comb_scan.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// A chunk of sums takes two registers of AVX2, or four if they have 64 bits. Where pixels are
// single elements it stays in them for `unrolled` chunks, and then goes through memory, which takes
// about ten cycles.
inline void schedule_comb_scan(CombScan s, const LoopLevel &level, int unrolled = 1) {
    s.comb.compute_at(level).align_storage(s.comb.args().front(), CombScan::kChunk);
    for (int i = 0; i < std::ssize(s.spans); ++i) {
        // No lane reads another of its own chunk.
        Stage scan = s.comb.update(i).allow_race_conditions().vectorize(s.spans[i].x);
        scan.never_partition_all();
        if (i == s.inner_span && unrolled > 1) {
            const RVar step("step");
            const RVar chunk("chunk");
            scan.specialize(s.pixel == 1)
                .split(s.spans[i].y, step, chunk, unrolled, TailStrategy::GuardWithIf)
                .unroll(chunk)
                .partition(step, Halide::Partition::Auto);
        }
    }
}

} // namespace sylvite::cpu
