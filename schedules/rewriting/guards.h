// In `select(x > 0.04, x ** 2.4, ...)`, the power need not allow for an x that is negative or tiny.
#pragma once

#include "schedules/stages/placement.h"

namespace sylvite::rewriting {

// Drops the tests that the condition of a choice has settled for one of its sides.
void use_guards(const std::vector<stages::PlacedStage> &stages);

} // namespace sylvite::rewriting
