// Fails allocations one at a time. A program that includes this links sylvite_failing_heap.
#pragma once

#include "tests/support/calls.h"
#include "tests/support/counting_allocator.h"

#include <atomic>

namespace sylvite::test {

inline std::atomic<int64_t> live_heap_blocks = 0;
inline thread_local int64_t allocations_until_failure = -1;

// Fails each allocation of call(context) in turn, of scratch and then on the heap. `call` gives a
// status, allocates nothing of its own, and writes `outputs`.
template <typename Call>
void expect_to_survive_failures(const Call &call, const Tensors &outputs) {
    ASSERT_EQ(call(nullptr), SYLVITE_OK) << sylvite_last_error();
    std::vector<std::vector<double>> wanted;
    std::ranges::transform(outputs, std::back_inserter(wanted), values_of);
    for (const bool on_heap : {false, true}) {
        for (int failing = 0;; ++failing) {
            CountingContext counting(2);
            for (const Tensor &output : outputs) {
                std::fill_n(output.data<char>(), output.bytes(), 7);
            }
            const int64_t blocks = live_heap_blocks;
            counting.failing_allocation = on_heap ? -1 : failing;
            allocations_until_failure = on_heap ? failing : -1;
            const int status = call(counting.context);
            const bool has_failed = on_heap ? std::exchange(allocations_until_failure, -1) < 0
                                            : counting.allocations > counting.failing_allocation;
            const int64_t leaked = live_heap_blocks - blocks;
            ASSERT_EQ(leaked, 0);
            if (!has_failed) {
                break;
            }
            // A kernel also asks for the stages that it skips, and does without them.
            if (on_heap || status != SYLVITE_OK) {
                ASSERT_EQ(status, SYLVITE_OUT_OF_MEMORY) << sylvite_last_error();
                ASSERT_EQ(call(counting.context), SYLVITE_OK);
            }
            ASSERT_TRUE(std::ranges::equal(outputs, wanted, {}, values_of));
            counting.context.release_scratch();
            ASSERT_EQ(counting.live_bytes, 0);
        }
    }
}

} // namespace sylvite::test
