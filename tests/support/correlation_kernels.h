// Small calls of the variants of correlation, which reach each of their kernels on a device.
#pragma once

#include "tests/support/calls.h"

namespace sylvite::test {

void for_correlation_variants(
    const std::function<void(const std::string &call, const Tensors &inputs)> &visit);

} // namespace sylvite::test
