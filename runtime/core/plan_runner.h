// Runs the kernels of a pipeline in turn, with the tensors between them in scratch memory.
#pragma once

#include "runtime/core/plan_sizes.h"

namespace sylvite {

// `views` has one for each of the plan's values, with no data where the caller gave none. A missing
// input is all zeros, and a missing output is not computed. `arguments` has the params' addresses.
void run_plan(const PipelineEntry &pipeline, sylvite_context *context, const PlanSizes &sizes,
              std::span<const View> views, void *const *arguments);

} // namespace sylvite
