// Small calls that between them reach every prebuilt kernel of a device.
#pragma once

#include "tests/support/random_call.h"

namespace sylvite::test {

void for_every_kernel(
    const std::function<void(const std::string &call, const Tensors &inputs)> &visit);

} // namespace sylvite::test
