#pragma once

#include "runtime/core/scratch.h"
#include "sylvite/core.h"

struct sylvite_context {
    int threads = 0;
    sylvite_simd simd = SYLVITE_SIMD_BEST;
    DLDevice device{kDLCPU, 0};
    void *stream = nullptr;
    sylvite::ScratchCache scratch;
};

namespace sylvite {

sylvite_context &context_or_default(sylvite_context *context);

} // namespace sylvite
