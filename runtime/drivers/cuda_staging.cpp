#include "runtime/drivers/cuda_staging.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sylvite::cuda {

Staging::Block *Staging::filled(Id context_id, std::span<const std::byte> table, size_t limit) {
    const size_t capacity = std::bit_ceil(std::max<size_t>(table.size(), 1024));
    std::unique_lock lock(mutex_);
    std::list<Block> &blocks = blocks_[context_id];
    size_t unheld = 0;
    auto found = std::ranges::find_if(blocks, [&](const Block &block) {
        if (block.is_held) {
            return false;
        }
        unheld += block.capacity;
        return block.capacity == capacity && cuda_.query_event(block.last_read) == 0;
    });
    if (found != blocks.end()) {
        found->is_held = true;
        blocks.splice(blocks.end(), blocks, found);
    } else if (unheld + capacity > limit) {
        return nullptr;
    } else {
        std::list<Block> made(1);
        found = made.begin();
        found->capacity = capacity;
        cuda_.check(cuda_.allocate_pinned(&found->memory, capacity, 0), "pin memory for a table");
        cuda_.check(cuda_.create_event(&found->last_read, kUntimedEvent), "make an event");
        blocks.splice(blocks.end(), made);
    }
    lock.unlock();
    std::memcpy(found->memory, table.data(), table.size());
    return &*found;
}

const void *Staging::copy_for_graph(Id context_id, void *graph, std::span<const std::byte> table) {
    Block *block = filled(context_id, table, SIZE_MAX);
    // The driver calls this on a thread of its own, where it may neither call CUDA nor block.
    const auto let_go = [](void *held) { static_cast<Block *>(held)->is_held = false; };
    void *object = nullptr;
    constexpr std::string_view kAction = "give a table to the graph";
    cuda_.check(cuda_.create_user_object(&object, block, let_go, 1, kNoDestructorSync), kAction);
    cuda_.check(cuda_.give_to_graph(graph, object, 1, kMoveReference), kAction);
    return block->memory;
}

bool Staging::upload(Id context_id, void *stream, std::span<const std::byte> table, void *to) {
    constexpr size_t kMostPinned = size_t{64} << 20;
    Block *block = filled(context_id, table, kMostPinned);
    if (block == nullptr) {
        return false;
    }
    // After a failure nothing tells when the block has been read, so it stays held.
    cuda_.check(cuda_.upload(to, block->memory, table.size(), stream), "copy to the device");
    cuda_.check(cuda_.record_event(block->last_read, stream), "record an event");
    block->is_held = false;
    return true;
}

} // namespace sylvite::cuda
