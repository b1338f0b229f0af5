// Builds OpenCL programs, and keeps their binaries between runs.
#pragma once

#include "runtime/drivers/opencl_driver.h"

namespace sylvite::opencl {

// Returns a program that is built for `device`, and that the caller owns.
void *build_program(const Functions &cl, void *context, void *device, const std::string &source);

} // namespace sylvite::opencl
