#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// Computes each lookup table behind `result` once for the call.
inline void schedule_tables_behind(const Func &result) {
    for (stages::Stage &stage : stages::stages_behind(result)) {
        if (stage.func.dimensions() < 4) {
            stage.func.compute_root().never_partition_all();
        }
    }
}

} // namespace sylvite::cpu
