// A Call is one call into Sylvite. It holds the threads or queue, the scratch memory and the error
// slot that its kernels use.
#pragma once

#include "runtime/base/target.h"
#include "runtime/core/buffer.h"
#include "runtime/core/context.h"
#include "runtime/core/device/queue.h"

#include <atomic>
#include <exception>
#include <memory>

namespace sylvite {

struct GiveBack {
    ScratchCache *cache = nullptr; // This is null for a device's memory.

    void operator()(std::byte *memory) const noexcept;
};
using ScratchMemory = std::unique_ptr<std::byte, GiveBack>;

class Call {
public:
    // `work` is roughly the number of elements to be touched. A small call stays on one thread.
    Call(sylvite_context *context, double work, DLDevice device = kHost);
    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;

    [[nodiscard]] DLDevice device() const { return device_; }
    [[nodiscard]] bool is_on_device() const { return queue_ != nullptr; }
    [[nodiscard]] Queue &queue() const { return *queue_; }
    // The kernels to run are those for this target. On the CPU, narrower ones will also do.
    [[nodiscard]] KernelTarget target() const {
        return is_on_device() ? KernelTarget::of(device_.device_type == kDLCUDA ? GpuApi::cuda
                                                                                : GpuApi::opencl)
                              : KernelTarget{simd_};
    }
    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] ScratchCache &cache() const { return context_.scratch; }

    // Replaces the estimate of work, for operators that do far more arithmetic than they have
    // elements.
    void set_work(double work);

    // Borrows memory where the kernels run. Throws if it has run out.
    [[nodiscard]] ScratchMemory borrow(size_t bytes) const;
    [[nodiscard]] ScratchMemory borrow_on_host(size_t bytes) const;
    // Returns memory that lives until the call ends.
    std::byte *scratch(size_t bytes);

    // Tells the context's observer, if it has one, that this prebuilt kernel is about to run.
    void announce(std::string_view kernel) const {
        if (context_.observer != nullptr) {
            context_.observer->on_launch(kernel);
        }
    }

    // Throws unless a kernel's `result` is 0.
    void check(int result) const;

    // Keeps the first message of a failing kernel, from any thread.
    void report(const char *text) noexcept;
    // Keeps what a device's hook would have thrown, for check() to throw.
    void fail(std::exception_ptr failure) noexcept { failure_ = std::move(failure); }

private:
    sylvite_context &context_;
    sylvite_simd simd_;
    DLDevice device_;
    std::unique_ptr<Queue> queue_;
    std::exception_ptr failure_;
    int threads_ = 1;
    std::array<ScratchMemory, 8> scratch_{};
    size_t scratch_count_ = 0;
    std::atomic_flag reported_;
    std::array<char, 256> report_{};
};

} // namespace sylvite
