// From AVX2 on, a register is made of 16-byte blocks, and moving bytes between blocks is slow. Left
// alone, LLVM splits packed pixels into planes of bytes and then widens those, and the reverse for
// a store, which crosses blocks at every step. This pass loads and stores each block where its
// pixels are, so that one shuffle within the blocks does the rest.
#pragma once

#include <Halide.h>

namespace sylvite::cpu {

void shuffle_within_blocks(Halide::Pipeline &pipeline);

} // namespace sylvite::cpu
