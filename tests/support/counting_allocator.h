// A context whose scratch memory is counted, and can be made to run out.
#pragma once

#include "sylvite/context.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

namespace sylvite::test {

class CountingContext {
public:
    explicit CountingContext(int threads) {
        context.set_threads(threads);
        context.set_allocator({allocate, deallocate, this});
    }
    CountingContext(const CountingContext &) = delete;
    CountingContext &operator=(const CountingContext &) = delete;
    ~CountingContext() { context.release_scratch(); }

    size_t live_bytes = 0;
    size_t peak_bytes = 0;
    int allocations = 0;
    int failing_allocation = -1; // Counted from 0.
    Context context;

private:
    static void *allocate(void *user, size_t bytes) {
        auto &self = *static_cast<CountingContext *>(user);
        const std::scoped_lock lock(self.mutex_);
        if (self.allocations++ == self.failing_allocation) {
            return nullptr;
        }
        self.live_bytes += bytes;
        self.peak_bytes = std::max(self.peak_bytes, self.live_bytes);
        return std::malloc(bytes);
    }

    static void deallocate(void *user, void *memory, size_t bytes) {
        auto &self = *static_cast<CountingContext *>(user);
        const std::scoped_lock lock(self.mutex_);
        self.live_bytes -= bytes;
        std::free(memory);
    }

    std::mutex mutex_;
};

} // namespace sylvite::test
