// The entries that every correlation's list has for aligned tensors on a device.
#pragma once

#include "generators/implementations/implementation.h"

namespace sylvite::aot {

Implementation correlation_in_quads();
Implementation correlation_grad_in_quads();

} // namespace sylvite::aot
