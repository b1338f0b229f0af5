// Halide's own autoschedulers, which are plugins beside libHalide.
#pragma once

#include "schedules/knobs.h"

#include <Halide.h>

namespace sylvite::aot {

inline bool is_autoscheduled(const GroupKnobs &knobs) {
    return !knobs.scheduler.empty() && knobs.scheduler != kUnscheduled;
}

// Everything in `pipeline` needs estimates. This may take long, or crash.
void autoschedule(Halide::Pipeline &pipeline, const GroupKnobs &knobs,
                  const Halide::Target &target);

} // namespace sylvite::aot
