#include "runtime/core/device/memory.h"

#include "runtime/base/error.h"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <list>

namespace sylvite::device_memory {
namespace {

struct Entry {
    DeviceBlock block;
    size_t capacity;
    const sylvite_context *holder; // This is null once that context is destroyed.
    StreamKey stream;
    uint64_t most_kept; // The pool keeps up to this, a quarter of the device's memory.
};

// Entries move between lists by splicing, so that giving back cannot fail.
using Entries = std::list<Entry>;

struct Pool {
    Entries out, idle; // The most recently used come first.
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

template <typename Predicate>
void free_idle(const Predicate &is_dropped) noexcept {
    Entries dropped;
    if (const std::scoped_lock lock(pool_mutex); pool != nullptr) {
        for (auto next = pool->idle.begin(); next != pool->idle.end();) {
            if (const auto entry = next++; is_dropped(*entry)) {
                dropped.splice(dropped.end(), pool->idle, entry);
            }
        }
    }
    for (const Entry &entry : dropped) {
        entry.block.free(entry.block);
    }
}

// There are eight sizes to each doubling, so that tensors of similar sizes share blocks.
size_t capacity_for(size_t bytes) {
    const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 256);
    return (std::max<size_t>(bytes, 1) + step - 1) / step * step;
}

} // namespace

std::byte *take(const sylvite_context &holder, Queue &queue, size_t bytes) {
    const auto refusal = [&] {
        return Error(SYLVITE_OUT_OF_MEMORY, message("no memory on the device for {} bytes", bytes));
    };
    if (bytes > PTRDIFF_MAX) {
        throw refusal();
    }
    Entry wanted{{}, capacity_for(bytes), &holder, queue.key(), queue.memory_size() / 4};
    std::unique_lock lock(pool_mutex);
    pool = pool != nullptr ? pool : new Pool;
    const auto found = std::ranges::find_if(pool->idle, [&](const Entry &entry) {
        return entry.capacity == wanted.capacity && entry.holder == &holder &&
               entry.stream == wanted.stream;
    });
    if (found != pool->idle.end()) {
        pool->out.splice(pool->out.begin(), pool->idle, found);
        return found->block.allocation;
    }
    lock.unlock();
    Entries made{wanted};
    DeviceBlock &block = made.front().block = queue.allocate(wanted.capacity);
    if (block.allocation == nullptr) {
        free_idle([](const Entry &) { return true; });
        made.front().capacity = bytes;
        block = queue.allocate(bytes);
    }
    if (block.allocation == nullptr) {
        throw refusal();
    }
    lock.lock();
    pool->out.splice(pool->out.begin(), made);
    return block.allocation;
}

void give_back(void *allocation) noexcept {
    if (const std::scoped_lock lock(pool_mutex); pool != nullptr) {
        const auto found = std::ranges::find_if(
            pool->out, [&](const Entry &entry) { return entry.block.allocation == allocation; });
        if (found != pool->out.end()) {
            pool->idle.splice(pool->idle.begin(), pool->out, found);
        }
    }
    constexpr int kMostBlocks = 1024; // Lookups walk the list.
    uint64_t kept = 0;
    int blocks = 0;
    free_idle([&](const Entry &entry) {
        const bool stays = entry.holder != nullptr && kept + entry.capacity <= entry.most_kept &&
                           ++blocks <= kMostBlocks;
        kept += stays ? entry.capacity : 0;
        return !stays;
    });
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
