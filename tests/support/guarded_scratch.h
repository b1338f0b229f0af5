// Scratch memory that ends at an unmapped page. It starts out as NaN, and as huge indices.
#pragma once

#include "sylvite/context.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace sylvite::test {

// Requests of more than 256 MiB fail.
inline Context context_with_guarded_scratch() {
    static const size_t page = getpagesize();
    static constexpr auto in_pages = [](size_t bytes) { return (bytes + page - 1) / page * page; };
    const auto allocate = [](void *, size_t bytes) -> void * {
        if (bytes > size_t{256} << 20) {
            return nullptr;
        }
        const size_t usable = in_pages(bytes);
        auto *start = static_cast<char *>(mmap(nullptr, usable + page, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mprotect(start + usable, page, PROT_NONE);
        std::fill_n(reinterpret_cast<int32_t *>(start), usable / sizeof(int32_t), INT32_MAX);
        return start + usable - bytes;
    };
    const auto deallocate = [](void *, void *memory, size_t bytes) {
        munmap(static_cast<char *>(memory) + bytes - in_pages(bytes), in_pages(bytes) + page);
    };
    Context context;
    context.set_allocator({allocate, deallocate, nullptr});
    return context;
}

} // namespace sylvite::test
