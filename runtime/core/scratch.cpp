#include "runtime/core/scratch.h"

#include <pthread.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>

namespace sylvite {

// This header sits just before the memory that it describes.
struct alignas(64) ScratchBlock {
    void *allocation;
    size_t capacity;
    ScratchBlock *next;
};

namespace {

// A block also holds its header, its alignment, and the bytes that a vector load may read past the
// end.
constexpr size_t kOverhead = 3 * sizeof(ScratchBlock);

// Lookups walk the list, so its length is bounded as well as its bytes.
constexpr int kMostCachedBlocks = 16 * SYLVITE_MAX_THREADS;

// One mutex serves every cache, so that a fork can hold it and leave the child's lists whole.
std::mutex cache_mutex;

[[gnu::constructor]] void hold_caches_across_fork() {
    const auto unlock = [] { cache_mutex.unlock(); };
    pthread_atfork([] { cache_mutex.lock(); }, unlock, unlock);
}

ScratchBlock *block_of(void *memory) {
    return static_cast<ScratchBlock *>(memory) - 1;
}

// A much larger block is left for the request that it was made for.
bool suits(const ScratchBlock &block, size_t bytes) {
    return block.capacity >= bytes && block.capacity - bytes <= bytes + 4096;
}

} // namespace

void *ScratchCache::take(size_t bytes) noexcept {
    {
        const std::scoped_lock lock(cache_mutex);
        for (ScratchBlock **link = &free_; *link != nullptr; link = &(*link)->next) {
            if (ScratchBlock *block = *link; suits(*block, bytes)) {
                *link = block->next;
                cached_bytes_ -= block->capacity;
                --cached_blocks_;
                return block + 1;
            }
        }
    }
    return allocate(bytes);
}

void *ScratchCache::allocate(size_t bytes) const noexcept {
    if (bytes > PTRDIFF_MAX - kOverhead) {
        return nullptr;
    }
    size_t space = bytes + kOverhead;
    void *allocation = allocator_.allocate != nullptr ? allocator_.allocate(allocator_.user, space)
                                                      : std::malloc(space);
    if (allocation == nullptr) {
        return nullptr;
    }
    void *header = allocation;
    std::align(alignof(ScratchBlock), sizeof(ScratchBlock), header, space);
    return new (header) ScratchBlock{allocation, bytes, nullptr} + 1;
}

void ScratchCache::give_back(void *memory) noexcept {
    ScratchBlock *block = block_of(memory);
    std::unique_lock lock(cache_mutex);
    block->next = free_;
    free_ = block;
    cached_bytes_ += block->capacity;
    if (++cached_blocks_ > kMostCachedBlocks || cached_bytes_ > limit_) {
        lock.unlock();
        shrink_to(limit_);
    }
}

// Keeps the most recently used blocks that fit.
void ScratchCache::shrink_to(size_t bytes) noexcept {
    ScratchBlock *dropped = nullptr;
    {
        const std::scoped_lock lock(cache_mutex);
        cached_bytes_ = 0;
        cached_blocks_ = 0;
        for (ScratchBlock **link = &free_; *link != nullptr;) {
            ScratchBlock *block = *link;
            if (cached_bytes_ + block->capacity < bytes && cached_blocks_ < kMostCachedBlocks / 2) {
                cached_bytes_ += block->capacity;
                ++cached_blocks_;
                link = &block->next;
            } else {
                *link = block->next;
                block->next = dropped;
                dropped = block;
            }
        }
    }
    while (dropped != nullptr) {
        const ScratchBlock block = *dropped;
        if (allocator_.deallocate != nullptr) {
            allocator_.deallocate(allocator_.user, block.allocation, block.capacity + kOverhead);
        } else {
            std::free(block.allocation);
        }
        dropped = block.next;
    }
}

void ScratchCache::set_limit(size_t bytes) noexcept {
    limit_ = bytes;
    shrink_to(bytes);
}

void ScratchCache::set_allocator(const sylvite_allocator *allocator) noexcept {
    release();
    allocator_ = allocator != nullptr ? *allocator : sylvite_allocator{};
}

void *LocalScratch::take(size_t bytes) noexcept {
    // Iterations at an edge ask for less than the rest, and any block that is large enough will do.
    size_t best = count_;
    for (size_t i = 0; i < count_; ++i) {
        const size_t capacity = block_of(held_[i])->capacity;
        if (capacity >= bytes && (best == count_ || capacity < block_of(held_[best])->capacity)) {
            best = i;
        }
    }
    if (best == count_) {
        return shared_.take(bytes);
    }
    void *memory = held_[best];
    held_[best] = held_[--count_];
    return memory;
}

void LocalScratch::give_back(void *memory) noexcept {
    if (count_ == held_.size()) {
        flush();
    }
    held_[count_++] = memory;
}

void LocalScratch::flush() noexcept {
    while (count_ > 0) {
        shared_.give_back(held_[--count_]);
    }
}

} // namespace sylvite
