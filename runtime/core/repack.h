// These copy between a view and dense memory, in vectors where the view is one of the usual ones:
// planes, reversed channels, three channels of four, or one of several.
#pragma once

#include "runtime/core/call.h"
#include "runtime/core/image_view.h"

namespace sylvite {

// Both tensors of a copy must pass this test, and be on the host.
bool can_repack(const ImageView &image);

// Copies on the calling thread, and returns a kernel's result.
int repack(Call &call, const ImageView &from, const ImageView &to);

void repack_in_parallel(Call &call, const ImageView &from, const ImageView &to);

} // namespace sylvite
