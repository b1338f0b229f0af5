// These hooks replace the weak allocator, thread pool and aborting error handler of Sylvite's own,
// renamed, Halide runtime. A kernel's user context is its Call.
#include "runtime/core/halide_hooks.h"

#include "runtime/base/error.h"
#include "runtime/core/call.h"
#include "runtime/core/cpu.h"
#include "runtime/core/thread_pool.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <thread>
#include <utility>

namespace sylvite {
namespace {

// This is set while the thread is inside a parallel loop.
thread_local LocalScratch *local_scratch = nullptr;
// A loop within that one may use this many threads, so that together they keep to the call's limit.
thread_local int inner_threads = 0;

// A share is a run of a loop's iterations. It has a cache line to itself.
struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;

    // Runs shrink as the share drains, so that all threads finish together.
    std::pair<int64_t, int64_t> claim() {
        int64_t first = next.load(std::memory_order_relaxed);
        int64_t count = 0;
        do {
            if (first >= end) {
                return {end, end};
            }
            count = std::max<int64_t>((end - first) / 4, 1);
        } while (!next.compare_exchange_weak(first, first + count, std::memory_order_relaxed));
        return {first, first + count};
    }
};

// A thread starts on a share of its own, and then helps with the others. It has the same share of
// every loop, so it finds what it wrote in its own caches. That matters most where cores do not
// share their last cache, and fetch a line from each other as slowly as from memory.
struct ParallelLoop {
    static constexpr int kMostShares = 32;

    Call &call;
    halide_task_t task;
    uint8_t *closure;
    int threads, threads_for_each;
    int share_count = std::min(threads, kMostShares);
    std::thread::id caller = std::this_thread::get_id();
    std::atomic<int> result{0};
    std::array<Share, kMostShares> shares{};

    void deal(int64_t first, int64_t count) {
        for (int i = 0; i < share_count; ++i) {
            shares[i].next.store(first + count * i / share_count, std::memory_order_relaxed);
            shares[i].end = first + count * (i + 1) / share_count;
        }
    }

    [[nodiscard]] int own_share() const {
        if (std::this_thread::get_id() == caller) {
            return 0;
        }
        static std::atomic<int> workers{0};
        thread_local const int worker = workers++;
        return 1 + worker % (share_count - 1);
    }

    void work() {
        const int own = own_share();
        for (int drained = 0; drained < share_count && result == 0;) {
            const auto [first, last] = shares[(own + drained) % share_count].claim();
            drained += first == last ? 1 : 0;
            for (int64_t i = first; i < last; ++i) {
                if (const int failure = task(&call, static_cast<int>(i), closure)) {
                    result = failure;
                    return;
                }
            }
        }
    }
};

void take_part(void *argument) noexcept {
    auto &loop = *static_cast<ParallelLoop *>(argument);
    LocalScratch scratch(loop.call.cache());
    LocalScratch *outer = std::exchange(local_scratch, &scratch);
    const int outer_threads = std::exchange(inner_threads, loop.threads_for_each);
    loop.work();
    inner_threads = outer_threads;
    local_scratch = outer;
}

} // namespace

// Whoever runs a kernel needs these, so a static link takes this file and not just the weak hooks.
void Call::report(const char *text) noexcept {
    if (!reported_.test_and_set()) {
        std::snprintf(report_.data(), report_.size(), "%s", text);
    }
}

void Call::check(int result) const {
    if (result != 0 && failure_ != nullptr) {
        std::rethrow_exception(failure_);
    }
    if (result == halide_error_code_out_of_memory) {
        throw Error(SYLVITE_OUT_OF_MEMORY, "no memory for a kernel's scratch");
    }
    if (result != 0) {
        throw Error(SYLVITE_INTERNAL_ERROR, message("a kernel failed: {}", report_.data()));
    }
}

extern "C" {

int sylvite_halide_cache_bytes(int level) {
    return cache_bytes(level);
}

int sylvite_halide_thread_count(void *call) {
    return inner_threads > 0 ? inner_threads : static_cast<Call *>(call)->threads();
}

void *sylvite_halide_malloc(void *call, size_t bytes) {
    return local_scratch != nullptr ? local_scratch->take(bytes)
                                    : static_cast<Call *>(call)->cache().take(bytes);
}

void sylvite_halide_free(void *call, void *memory) {
    if (local_scratch != nullptr) {
        local_scratch->give_back(memory);
    } else {
        static_cast<Call *>(call)->cache().give_back(memory);
    }
}

void sylvite_halide_error(void *call, const char *text) {
    if (call != nullptr) {
        static_cast<Call *>(call)->report(text);
    }
}

int sylvite_halide_do_par_for(void *context, halide_task_t task, int first, int count,
                              uint8_t *closure) {
    Call &call = *static_cast<Call *>(context);
    const int allowed = sylvite_halide_thread_count(context);
    const int threads = std::clamp(count, 1, allowed);
    ParallelLoop loop{.call = call,
                      .task = task,
                      .closure = closure,
                      .threads = threads,
                      .threads_for_each = allowed / threads};
    loop.deal(first, count);
    run_with_helpers(loop.threads - 1, take_part, &loop);
    return loop.result;
}

} // extern "C"

} // namespace sylvite
