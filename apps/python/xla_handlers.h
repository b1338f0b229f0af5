// The functions that XLA calls. They give every failure as an error of XLA's, and never take the
// GIL.
#pragma once

#include "apps/python/xla_abi.h"

namespace sylvite::xla {

Failure *handle_on_cpu(Frame *frame) noexcept;
// It queues its work in XLA's stream, and takes its scratch memory from XLA's allocator.
Failure *handle_on_cuda(Frame *frame) noexcept;

} // namespace sylvite::xla
