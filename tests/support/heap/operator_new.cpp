#include "tests/support/failing_heap.h"

using namespace sylvite::test;

void *operator new(size_t bytes, const std::nothrow_t & /*tag*/) noexcept {
    if (std::exchange(allocations_until_failure, allocations_until_failure - 1) == 0) {
        return nullptr;
    }
    ++live_heap_blocks;
    return std::malloc(bytes);
}

void *operator new(size_t bytes) {
    void *memory = operator new(bytes, std::nothrow);
    return memory != nullptr ? memory : throw std::bad_alloc();
}

void operator delete(void *memory) noexcept {
    live_heap_blocks -= memory != nullptr ? 1 : 0;
    std::free(memory);
}

void operator delete(void *memory, size_t /*bytes*/) noexcept {
    operator delete(memory);
}
