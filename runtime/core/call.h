// One call into Sylvite: the threads or queue, scratch memory and error slot that its kernels use.
#pragma once

#include "runtime/base/level.h"
#include "runtime/core/buffer.h"
#include "runtime/core/context.h"
#include "runtime/core/device/queue.h"

#include <atomic>
#include <exception>
#include <memory>
#include <tuple>

namespace sylvite {

struct GiveBack {
    ScratchCache *cache = nullptr; // Null for a device's memory.

    void operator()(std::byte *memory) const noexcept;
};
using ScratchMemory = std::unique_ptr<std::byte, GiveBack>;

class Call {
public:
    // `work` is roughly the number of elements to be touched. A small call stays on one thread.
    Call(sylvite_context *context, double work, DLDevice device = kHost);
    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;

    [[nodiscard]] sylvite_simd simd() const { return simd_; }
    [[nodiscard]] DLDevice device() const { return device_; }
    [[nodiscard]] bool is_on_device() const { return queue_ != nullptr; }
    [[nodiscard]] Queue &queue() const { return *queue_; }
    // The level of the kernels to run. On the CPU, narrower ones will also do.
    [[nodiscard]] int level() const;
    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] ScratchCache &cache() const { return context_.scratch; }

    // For operators that do far more arithmetic than they have elements.
    void set_work(double work);

    // Memory where the kernels run. Throws if it has run out.
    [[nodiscard]] ScratchMemory borrow(size_t bytes) const;
    [[nodiscard]] ScratchMemory borrow_on_host(size_t bytes) const;
    // Lives until the call ends.
    std::byte *scratch(size_t bytes);

    // Runs a kernel and throws if it fails. A tuple among the arguments is spread out.
    template <typename... Parameters, typename... Arguments>
    void run(int (*kernel)(const void *, Parameters...), const Arguments &...arguments) {
        const auto invoke = [&](auto... values) {
            return kernel(this, static_cast<Parameters>(values)...);
        };
        check(std::apply(invoke, std::tuple_cat(spread(arguments)...)));
    }

    // Throws unless a kernel's `result` is 0.
    void check(int result) const;

    // Keeps the first message of a failing kernel, from any thread.
    void report(const char *text) noexcept;
    // Keeps what a device's hook would have thrown, for check() to throw.
    void fail(std::exception_ptr failure) noexcept { failure_ = std::move(failure); }

private:
    static auto spread(const Buffer &buffer) { return std::tuple(buffer.raw()); }
    template <typename... Values>
    static auto spread(const std::tuple<Values...> &values) {
        return values;
    }
    template <typename Value>
    static auto spread(const Value &value) {
        return std::tuple(value);
    }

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
