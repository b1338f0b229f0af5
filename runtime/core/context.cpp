#include "runtime/core/context.h"

#include "runtime/base/error.h"
#include "runtime/core/cpu.h"
#include "runtime/core/device/memory.h"
#include "runtime/core/thread_pool.h"

using sylvite::context_or_default;
using sylvite::guarded;
using sylvite::require;
using sylvite::require_supported;

namespace {

// The default context has no constructor or destructor to run, so it works before and after main.
constinit sylvite_context default_context;

} // namespace

sylvite_context &sylvite::context_or_default(sylvite_context *context) {
    return context != nullptr ? *context : default_context;
}

const char *sylvite_version() {
    return SYLVITE_VERSION;
}

int sylvite_context_create(sylvite_context **context) {
    return guarded(__func__, [&] {
        require(context != nullptr, "context is null");
        *context = new sylvite_context;
    });
}

void sylvite_context_destroy(sylvite_context *context) {
    if (context != nullptr) {
        context->scratch.release();
        sylvite::device_memory::release(*context, true);
        delete context;
    }
}

int sylvite_context_set_threads(sylvite_context *context, int threads) {
    return guarded(__func__, [&] {
        require(threads >= 0 && threads <= SYLVITE_MAX_THREADS,
                "threads is {}, but must be from 0 to {}", threads, SYLVITE_MAX_THREADS);
        context_or_default(context).threads = threads;
    });
}

int sylvite_context_threads(const sylvite_context *context) {
    int threads = (context != nullptr ? *context : default_context).threads;
    if (threads == 0) {
        threads = 1;
        guarded(__func__, [&] { threads = sylvite::default_thread_count(); });
    }
    return threads;
}

int sylvite_context_set_allocator(sylvite_context *context, const sylvite_allocator *allocator) {
    return guarded(__func__, [&] {
        require(allocator == nullptr ||
                    (allocator->allocate != nullptr && allocator->deallocate != nullptr),
                "allocator needs both allocate and deallocate");
        context_or_default(context).scratch.set_allocator(allocator);
    });
}

int sylvite_context_set_scratch_limit(sylvite_context *context, size_t bytes) {
    context_or_default(context).scratch.set_limit(bytes);
    return SYLVITE_OK;
}

void sylvite_context_release_scratch(sylvite_context *context) {
    context_or_default(context).scratch.release();
    sylvite::device_memory::release(context_or_default(context), false);
}

int sylvite_context_set_simd(sylvite_context *context, sylvite_simd level) {
    return guarded(__func__, [&] {
        const auto number = static_cast<int>(level);
        require(number >= SYLVITE_SIMD_BEST && number <= SYLVITE_SIMD_AVX512,
                "level is {}, which is no sylvite_simd", number);
        require_supported(level == SYLVITE_SIMD_BEST || sylvite::has_simd(level),
                          "level is {}, which this CPU lacks", number);
        context_or_default(context).simd = level;
    });
}

sylvite_simd sylvite_context_simd(const sylvite_context *context) {
    const sylvite_simd level = (context != nullptr ? *context : default_context).simd;
    return level != SYLVITE_SIMD_BEST ? level : sylvite::best_simd();
}
