#pragma once

#include "runtime/core/scratch.h"
#include "sylvite/core.h"

#include <string_view>

namespace sylvite {

// Tests learn through this which prebuilt kernels their calls reach.
class LaunchObserver {
public:
    virtual ~LaunchObserver() = default;
    // It is called on the caller's thread, with the name that the kernel has in its table.
    virtual void on_launch(std::string_view kernel) = 0;
};

} // namespace sylvite

struct sylvite_context {
    int threads = 0;
    sylvite_simd simd = SYLVITE_SIMD_BEST;
    DLDevice device{kDLCPU, 0};
    void *stream = nullptr;
    sylvite::ScratchCache scratch;
    sylvite::LaunchObserver *observer = nullptr;
    sylvite_device_allocator device_allocator{}; // Null functions stand for Sylvite's pool.
};

namespace sylvite {

sylvite_context &context_or_default(sylvite_context *context);

} // namespace sylvite
