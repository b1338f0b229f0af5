// Small calls that between them reach every prebuilt kernel. A seeded search finds them from the
// kernel tables and the operators' descriptions, so a new operator or kernel needs no entry here.
#pragma once

#include "tests/support/kernel_launches.h"
#include "tests/support/random_call.h"

namespace sylvite::test {

using CallVisitor = std::function<void(const std::string &call, const Tensors &inputs)>;

// Visits about one call for each kernel that was built for `gpu`, or for this CPU. An input may
// have strides of its own.
void for_every_kernel(const CallVisitor &visit, GpuApi gpu = GpuApi::none);

} // namespace sylvite::test
