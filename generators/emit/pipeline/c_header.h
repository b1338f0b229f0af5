// The C interface of a pipeline.
#pragma once

#include "generators/emit/pipeline/pipeline.h"

namespace sylvite::aot {

// Characters that a C name cannot hold become underscores. Refuses a name that C, C++, their
// libraries or Sylvite already have.
std::string function_name(std::string wished);

// Documented C99.
std::string c_header(const Pipeline &pipeline, const std::string &name);

} // namespace sylvite::aot
