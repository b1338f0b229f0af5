// alpha=true on the CPU: an operator's kernel for floats, between two steps that all share.
#pragma once

#include "runtime/dispatch/invocation.h"

#include <functional>

namespace sylvite {

// `run_plain` is given the same call on floats, with alpha=false.
void run_weighing_by_alpha(Invocation &invocation,
                           const std::function<void(Invocation &)> &run_plain);

} // namespace sylvite
