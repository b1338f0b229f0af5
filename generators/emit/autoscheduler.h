// Halide's own autoschedulers, which are plugins beside libHalide.
#pragma once

#include "schedules/knobs.h"

#include <Halide.h>

namespace sylvite::aot {

inline bool is_autoscheduled(const fusion::GroupKnobs &knobs) {
    return !knobs.scheduler.empty() && knobs.scheduler != fusion::kUnscheduled;
}

// Everything in `pipeline` needs estimates. This may take long, or crash.
void autoschedule(Halide::Pipeline &pipeline, const fusion::GroupKnobs &knobs,
                  const Halide::Target &target);

} // namespace sylvite::aot
