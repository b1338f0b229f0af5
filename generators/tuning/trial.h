// One schedule, and what came of trying it.
#pragma once

#include "schedules/knobs.h"

namespace sylvite::tuning {

struct Trial {
    std::string change, direction; // Of the move that led to it.
    GraphSchedule schedule;
    bool is_rival = false; // Then `change` names the autoscheduler.

    std::string failure{}; // Empty if it was timed, and was not found wrong.
    double ratio = 0;      // Its time over that of the schedule that it was derived from.
    double relative = 0;   // Its time over the default's, in the same race.
    bool is_best = false;  // The search starts from it, or it beat the best and was checked.
    std::vector<double> group_seconds{};
    double ended = 0; // Seconds into the search.
};

} // namespace sylvite::tuning
