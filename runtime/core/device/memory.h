// Device memory comes from the context's allocator, or from the graph that is being captured, or
// else from a pool. The pool keeps it between calls, because freeing it waits for the whole device.
#pragma once

#include "runtime/core/device/queue.h"

namespace sylvite::device_memory {

// Returns memory for use on `queue`'s stream. Throws if memory has run out.
std::byte *take(const sylvite_context &holder, Queue &queue, size_t bytes);
// Work already in the stream may still be using it. Anything that take() did not give is ignored.
void give_back(void *allocation) noexcept;

// Frees what `holder` keeps. After the last time, what is still out is freed as it comes back.
void release(const sylvite_context &holder, bool is_last) noexcept;

} // namespace sylvite::device_memory
