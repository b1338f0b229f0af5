// Two filters that read one image each define a bordered copy of it. This keeps only one.
#pragma once

#include "schedules/stages/calls.h"

namespace sylvite::rewriting {

// Where stages are defined alike, their callers are changed to call the first.
void merge_twins(const std::vector<stages::Stage> &stages);

} // namespace sylvite::rewriting
