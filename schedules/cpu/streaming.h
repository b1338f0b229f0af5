// Prefetching for kernels that pass through their tensors in memory order.
//
// Hardware prefetchers lose track of short rows and of loops with several taps. Func::prefetch
// follows coordinates, and so stops at each clamped edge; this follows addresses.
#pragma once

#include <Halide.h>

namespace sylvite::cpu {

// How many bytes ahead of each dense access to the caller's tensors to fetch. 0 is not at all.
struct Streaming {
    int reads = 0;
    int writes = 0;
};

constexpr Streaming kStreamBoth{2048, 2048};

void stream_ahead(Halide::Pipeline &pipeline, const Streaming &streaming);

} // namespace sylvite::cpu
