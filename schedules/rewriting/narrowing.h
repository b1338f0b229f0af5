// This moves arithmetic on bytes from floats to 8- and 16-bit integers, where the result is the
// same or fixed point is proved close enough. What stays in floats loses the checks that its ranges
// make needless, and has its products and sums fused.
#pragma once

#include "schedules/stages/placement.h"

namespace sylvite::rewriting {

// Some stages are replaced by integer versions. This returns the key of the stage that each stands
// for, by the version's name.
std::map<std::string, std::string> narrow(const std::vector<stages::PlacedStage> &stages);

} // namespace sylvite::rewriting
