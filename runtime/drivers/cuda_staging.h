// Staging memory is pinned host memory that holds a table until the device has read it. The driver
// may wait for the stream before it copies from any other memory, and a graph reads the source of
// a copy again at each replay.
#pragma once

#include "runtime/drivers/cuda_driver.h"

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <span>

namespace sylvite::cuda {

// Each function needs the context that `context_id` names to be current. Blocks are used again and
// never freed, since freeing one waits for the whole device.
class Staging {
public:
    explicit Staging(const Functions &cuda) : cuda_(cuda) {}

    // Returns a copy of `table` that lives as long as `graph` and whatever is instantiated from it.
    const void *copy_for_graph(Id context_id, void *graph, std::span<const std::byte> table);

    // Queues a copy of `table` to `to`. Returns false, with nothing done, if so many tables are
    // still waiting for the device that no more memory should be pinned.
    bool upload(Id context_id, void *stream, std::span<const std::byte> table, void *to);

private:
    struct Block {
        void *memory = nullptr;
        size_t capacity = 0;
        void *last_read = nullptr;       // This event follows the latest copy outside a graph.
        std::atomic<bool> is_held{true}; // A call or a graph has it.
    };

    // Returns a held block with the table in it, or null if more than `limit` bytes are unheld.
    Block *filled(Id context_id, std::span<const std::byte> table, size_t limit);

    const Functions &cuda_;
    std::mutex mutex_;
    std::map<Id, std::list<Block>> blocks_; // The least recently used come first.
};

} // namespace sylvite::cuda
