// This describes a scheduled kernel to the tuner.
#pragma once

#include "schedules/space.h"
#include "schedules/stages/placement.h"

namespace sylvite::stages {

inline GroupSpace choices_in(const GroupKnobs &knobs, const std::vector<PlacedStage> &stages,
                             const Extents &tile, bool is_on_device) {
    GroupSpace group{.knobs = knobs};
    if (is_on_device && !stages.empty()) {
        // A block's usual shape may follow from run-time sizes.
        fill_in(group.knobs, {.block_width = static_cast<int>(tile[0]),
                              .block_height = static_cast<int>(tile[1] / knobs.thread_rows)});
    }
    for (const PlacedStage &stage : stages) {
        group.stage_keys.push_back(stage.key);
        if (stage.may_store) {
            group.stages.push_back({stage.key, stage.placement, stage.may_inline});
        }
    }
    return group;
}

} // namespace sylvite::stages
