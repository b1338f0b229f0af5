// Small calls that between them reach every prebuilt kernel of a device.
#pragma once

#include "tests/support/calls.h"

namespace sylvite::test {

void for_every_kernel(
    const std::function<void(const std::string &call, const Tensors &inputs)> &visit);

// Whole numbers across the range of an integer type, or floats from -1 to 1.
Tensor noise(Random &random, ElementType type, const std::vector<int64_t> &shape);

} // namespace sylvite::test
