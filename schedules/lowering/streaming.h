// This pass prefetches for kernels that go through their tensors in memory order.
//
// Hardware prefetchers lose track of short rows and of loops with several taps. Func::prefetch
// follows coordinates, and so stops at each clamped edge; this follows addresses.
#pragma once

#include <Halide.h>

namespace sylvite::cpu {

// These say how many bytes ahead of each dense access to the caller's tensors to fetch. 0 turns
// that off.
struct Streaming {
    int reads = 0;
    int writes = 0;
    // This many rows are added to both. Within a narrow tile, what comes next is below and not
    // ahead.
    int rows = 0;
    // Only a store's first load is fetched for, because its others run over the same memory later.
    bool has_one_front = false;
};

constexpr Streaming kStreamBoth{2048, 2048};

void stream_ahead(Halide::Pipeline &pipeline, const Streaming &streaming);

} // namespace sylvite::cpu
