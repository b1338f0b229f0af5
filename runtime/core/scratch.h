// Scratch memory is kept between calls, because fresh pages cost more than most kernels do.
#pragma once

#include "sylvite/core.h"

#include <array>
#include <cstddef>

namespace sylvite {

struct ScratchBlock;

// This holds a context's free blocks. It is safe to use from many threads, and across a fork.
class ScratchCache {
public:
    constexpr ScratchCache() = default;

    // Returns memory aligned to 64 bytes, with 64 readable bytes on either side, or null when
    // memory has run out.
    void *take(size_t bytes) noexcept;
    void give_back(void *memory) noexcept;

    void release() noexcept { shrink_to(0); }
    void set_limit(size_t bytes) noexcept;
    void set_allocator(const sylvite_allocator *allocator) noexcept;

private:
    void *allocate(size_t bytes) const noexcept;
    void shrink_to(size_t bytes) noexcept;

    sylvite_allocator allocator_{}; // Null functions stand for malloc and free.
    ScratchBlock *free_ = nullptr;  // The most recently used come first.
    size_t cached_bytes_ = 0;
    int cached_blocks_ = 0;
    size_t limit_ = size_t{256} << 20;
};

// One thread holds a few blocks in this for the length of a parallel loop, whose iterations then
// allocate with no lock and find their memory still in that core's cache.
class LocalScratch {
public:
    explicit LocalScratch(ScratchCache &shared) : shared_(shared) {}
    LocalScratch(const LocalScratch &) = delete;
    LocalScratch &operator=(const LocalScratch &) = delete;
    ~LocalScratch() { flush(); }

    void *take(size_t bytes) noexcept;
    void give_back(void *memory) noexcept;

private:
    void flush() noexcept;

    ScratchCache &shared_;
    std::array<void *, 32> held_{};
    size_t count_ = 0;
};

} // namespace sylvite
