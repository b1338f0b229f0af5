// The stand-in finds each kind of fault, so that the other tests' silence means something.
#include "tests/cuda_calls/on_fake_driver.h"

namespace sylvite::test {
namespace {

class FakeRules : public OnFakeDriver {
protected:
    static constexpr int kInvalidated = 901;

    void SetUp() override {
        fake_context_stack().push_back(stream.context);
        cuMemAlloc_v2(&memory, 8);
    }

    void TearDown() override {
        cuMemFree_v2(memory);
        fake_context_stack().pop_back();
        OnFakeDriver::TearDown();
    }

    void expect_fault(const char *text) {
        EXPECT_THAT(std::exchange(driver.faults, {}),
                    testing::ElementsAre(testing::HasSubstr(text)));
    }

    void *memory = nullptr;
};

TEST_F(FakeRules, AnUnsafeCallInAnyThreadInvalidatesACapture) {
    const auto allocate = [&] {
        const InContext current(stream.context);
        void *more = nullptr;
        EXPECT_NE(cuMemAlloc_v2(&more, 8), 0);
    };
    captured(allocate, kInvalidated);
    expect_fault("cuMemAlloc_v2 invalidated");
    captured([&] { std::thread(allocate).join(); }, kInvalidated);
    expect_fault("cuMemAlloc_v2 invalidated");
}

TEST_F(FakeRules, WaitingForACaptureOrJoiningItInvalidatesIt) {
    captured([&] { cuStreamSynchronize(&stream); }, kInvalidated);
    expect_fault("cuStreamSynchronize invalidated");
    stream.is_blocking = true;
    captured([&] { cuMemsetD8Async(memory, 0, 8, nullptr); }, kInvalidated);
    expect_fault("legacy stream");
}

TEST_F(FakeRules, TheSourceOfACapturedCopyMustBePinnedAndStayAsItWas) {
    captured([&] { cuMemcpyHtoDAsync_v2(memory, "pageable", 8, &stream); });
    expect_fault("pageable memory");
    void *pinned = nullptr;
    cuMemHostAlloc(&pinned, 8, 0);
    FakeGraph *graph = captured([&] { cuMemcpyHtoDAsync_v2(memory, pinned, 8, &stream); });
    *static_cast<char *>(pinned) = 1;
    replayed(graph);
    expect_fault("changed before a copy read it");
}

TEST_F(FakeRules, StreamsMayShareMemoryOnlyInOrder) {
    FakeStream other(stream.context);
    cuMemsetD8Async(memory, 0, 8, &stream);
    finish_stream();
    cuMemsetD8Async(memory, 0, 8, &other);
    EXPECT_THAT(driver.faults, testing::IsEmpty());
    cuMemsetD8Async(memory, 0, 8, &stream);
    expect_fault("two streams");
}

TEST_F(FakeRules, AReplayNeedsTheAllocationsThatWereCaptured) {
    FakeGraph *graph = captured([&] { cuMemsetD8Async(memory, 0, 8, &stream); });
    cuMemFree_v2(memory);
    cuMemAlloc_v2(&memory, 8);
    replayed(graph);
    expect_fault("has been freed");
}

TEST_F(FakeRules, AGraphUsesItsOwnMemoryOnlyUntilItFreesIt) {
    void *own = nullptr;
    captured([&] { cuMemAllocAsync(&own, 8, &stream); });
    expect_fault("does not free");
    captured([&] {
        cuMemAllocAsync(&own, 8, &stream);
        cuMemFreeAsync(own, &stream);
        cuMemsetD8Async(own, 0, 8, &stream);
    });
    expect_fault("not allocated");
}

} // namespace
} // namespace sylvite::test
