// Python's keyword arguments as an operator's arguments, or a pipeline's params.
#pragma once

#include "apps/pipelines/loaded_pipeline.h"
#include "runtime/catalogue/description/operator.h"

#include <nanobind/nanobind.h>

namespace sylvite::python {

// None leaves the default.
Arguments arguments_of(const Operator &op, const nanobind::dict &given);
LoadedPipeline::Params params_of(const nanobind::dict &given);

} // namespace sylvite::python
