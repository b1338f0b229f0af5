// This is the plainest schedule: serial loops over whole images.
#pragma once

#include "schedules/stages/placement.h"

namespace sylvite::stages {

inline void schedule_plainly(const StagedOutput &kept) {
    for (PlacedStage &stage : place_stages(stages_behind(kept.value), {},
                                           {.has_vectors = false, .cost_of_storing = 4})) {
        if (stage.placement != Placement::inlined) {
            stage.func.compute_root();
        }
    }
}

} // namespace sylvite::stages
