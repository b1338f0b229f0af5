#include "runtime/core/device/memory.h"

#include "runtime/base/error.h"
#include "runtime/core/context.h"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <list>

namespace sylvite::device_memory {
namespace {

// CUDA's own allocations are aligned to this, and sizes are rounded up to it.
constexpr size_t kGranule = 256;

// The pool keeps up to a quarter of each device's memory.
struct Share {
    uint64_t limit = 0, kept = 0;
};

struct Entry {
    DeviceBlock block;
    size_t capacity = 0;
    DLDevice device{};
    sylvite_device_allocator allocator{}; // This is set if the block is a caller's allocator's.

    // These are set only for the pool's blocks.
    const sylvite_context *holder = nullptr; // This is null once that context is destroyed.
    StreamKey stream{};
    Share *share = nullptr;

    void free() const {
        if (allocator.deallocate != nullptr) {
            allocator.deallocate(allocator.user, block.allocation, capacity, device, block.stream);
        } else {
            block.free(block);
        }
    }
};

// Entries move between lists by splicing, so that giving back cannot fail.
using Entries = std::list<Entry>;

struct Pool {
    Entries out, idle; // The most recently used come first.
    std::map<std::pair<DLDeviceType, int>, Share> shares;
};

std::mutex pool_mutex;
// The pool is made on first use and never destroyed, so that it works after main.
Pool *pool = nullptr;

[[gnu::constructor]] void hold_pool_across_fork() {
    pthread_atfork([] { pool_mutex.lock(); }, [] { pool_mutex.unlock(); },
                   [] {
                       pool = nullptr; // A child must not call its parent's driver.
                       pool_mutex.unlock();
                   });
}

// The mutex must be held.
Pool &the_pool() {
    pool = pool != nullptr ? pool : new Pool;
    return *pool;
}

// The mutex must be held.
template <typename Predicate>
void drop_idle(Entries &dropped, const Predicate &is_dropped) noexcept {
    for (auto next = pool->idle.begin(); next != pool->idle.end();) {
        if (const auto entry = next++; is_dropped(*entry)) {
            dropped.splice(dropped.end(), pool->idle, entry);
        }
    }
}

template <typename Predicate>
void free_idle(const Predicate &is_dropped) noexcept {
    Entries dropped;
    if (const std::scoped_lock lock(pool_mutex); pool != nullptr) {
        drop_idle(dropped, is_dropped);
    }
    std::ranges::for_each(dropped, &Entry::free);
}

// Keeps the most recently used blocks that fit their devices' shares. The mutex must be held.
void drop_excess(Entries &dropped) noexcept {
    constexpr int kMostBlocks = 1024; // Lookups walk the list.
    for (auto &[device, share] : pool->shares) {
        share.kept = 0;
    }
    int blocks = 0;
    drop_idle(dropped, [&](const Entry &entry) {
        Share &share = *entry.share;
        const bool stays = share.kept + entry.capacity <= share.limit && ++blocks <= kMostBlocks;
        share.kept += stays ? entry.capacity : 0;
        return !stays;
    });
}

size_t rounded_up(size_t bytes, size_t step) {
    return (std::max<size_t>(bytes, 1) + step - 1) / step * step;
}

void take_from_allocator(Entry &entry, const sylvite_device_allocator &allocator, void *stream) {
    void *memory = allocator.allocate(allocator.user, entry.capacity, entry.device, stream);
    entry.block = {.allocation = static_cast<std::byte *>(memory), .stream = stream};
    entry.allocator = allocator;
    if (entry.device.device_type == kDLCUDA &&
        reinterpret_cast<uintptr_t>(memory) % kGranule != 0) {
        entry.free();
        refuse("the device allocator gave memory that is not aligned to {} bytes", kGranule);
    }
}

void take_from_pool(Entry &entry, const sylvite_context &holder, Queue &queue) {
    // There are eight sizes to each doubling, so that tensors of similar sizes share blocks.
    const size_t least = entry.capacity;
    entry.capacity = rounded_up(least, std::max(std::bit_floor(least) / 8, kGranule));
    entry.holder = &holder;
    entry.stream = queue.key();
    {
        const std::scoped_lock lock(pool_mutex);
        entry.share = &pool->shares[{entry.device.device_type, entry.device.device_id}];
        entry.share->limit = queue.info().memory / 4;
        const auto found = std::ranges::find_if(pool->idle, [&](const Entry &idle) {
            return idle.capacity == entry.capacity && idle.holder == &holder &&
                   idle.stream == entry.stream;
        });
        if (found != pool->idle.end()) {
            entry.block = found->block;
            pool->idle.erase(found);
            return;
        }
    }
    entry.block = queue.allocate(entry.capacity);
    if (entry.block.allocation == nullptr) {
        free_idle([](const Entry &) { return true; });
        entry.capacity = least;
        entry.block = queue.allocate(least);
    }
}

} // namespace

std::byte *take(const sylvite_context &holder, Queue &queue, size_t bytes) {
    const auto refusal = [&] {
        return Error(SYLVITE_OUT_OF_MEMORY, message("no memory on the device for {} bytes", bytes));
    };
    if (bytes > PTRDIFF_MAX) {
        throw refusal();
    }
    // Whatever may fail on the host comes first, so that no block is lost.
    std::unique_lock lock(pool_mutex);
    Entries &out = the_pool().out;
    lock.unlock();
    Entries made{{.capacity = rounded_up(bytes, kGranule), .device = queue.info().device}};
    Entry &entry = made.front();

    const sylvite_device_allocator &allocator = holder.device_allocator;
    if (allocator.allocate != nullptr &&
        (allocator.serves_captures != 0 || !queue.is_capturing())) {
        take_from_allocator(entry, allocator, queue.stream());
    } else if (queue.is_capturing()) {
        // The pool's blocks go to other calls, while a graph may be replayed at any time.
        entry.block = queue.allocate(entry.capacity);
    } else {
        take_from_pool(entry, holder, queue);
    }
    if (entry.block.allocation == nullptr) {
        throw refusal();
    }
    lock.lock();
    out.splice(out.begin(), made);
    return entry.block.allocation;
}

void give_back(void *allocation) noexcept {
    Entries dropped;
    if (const std::scoped_lock lock(pool_mutex); pool != nullptr) {
        const auto found = std::ranges::find_if(
            pool->out, [&](const Entry &entry) { return entry.block.allocation == allocation; });
        if (found != pool->out.end() && found->holder == nullptr) {
            dropped.splice(dropped.end(), pool->out, found);
        } else if (found != pool->out.end()) {
            pool->idle.splice(pool->idle.begin(), pool->out, found);
            drop_excess(dropped);
        }
    }
    std::ranges::for_each(dropped, &Entry::free);
}

void release(const sylvite_context &holder, bool is_last) noexcept {
    if (const std::scoped_lock lock(pool_mutex); pool != nullptr && is_last) {
        for (Entry &entry : pool->out) {
            entry.holder = entry.holder == &holder ? nullptr : entry.holder;
        }
    }
    free_idle([&](const Entry &entry) { return entry.holder == &holder; });
}

} // namespace sylvite::device_memory
