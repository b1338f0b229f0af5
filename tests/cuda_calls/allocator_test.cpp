// A context takes its device memory from the caller's allocator.
#include "tests/cuda_calls/on_fake_driver.h"

namespace sylvite::test {
namespace {

using testing::HasSubstr;

// Its allocator never reuses a block, which is safe for any stream or graph.
class CudaAllocator : public OnFakeDriver {
protected:
    void SetUp() override {
        OnFakeDriver::SetUp();
        context.set_device({kDLCUDA, 0}, &stream);
        context.set_device_allocator({allocate, deallocate, this, 0});
    }

    void TearDown() override {
        EXPECT_THAT(out, testing::IsEmpty());
        {
            const InContext current(stream.context);
            std::ranges::for_each(blocks, cuMemFree_v2);
        }
        OnFakeDriver::TearDown();
    }

    static void *allocate(void *user, size_t bytes, DLDevice device, void *used) {
        auto &test = *static_cast<CudaAllocator *>(user);
        EXPECT_TRUE(same_device(device, {kDLCUDA, 0}));
        EXPECT_EQ(used, &test.stream);
        if (test.blocks.size() == test.most_blocks) {
            return nullptr;
        }
        EXPECT_EQ(cuMemAlloc_v2(&test.blocks.emplace_back(), bytes + test.offset), 0);
        void *memory = static_cast<std::byte *>(test.blocks.back()) + test.offset;
        test.out[memory] = bytes;
        return memory;
    }

    static void deallocate(void *user, void *memory, size_t bytes, DLDevice device, void *used) {
        auto &test = *static_cast<CudaAllocator *>(user);
        EXPECT_TRUE(same_device(device, {kDLCUDA, 0}));
        EXPECT_EQ(used, &test.stream);
        EXPECT_EQ(test.out[memory], bytes);
        test.out.erase(memory);
    }

    void filter() { run("gaussian_blur(sigma=3) | harris", {picture}, context); }

    std::vector<void *> blocks;
    std::map<void *, size_t> out;
    size_t most_blocks = SIZE_MAX, offset = 0;
};

TEST_F(CudaAllocator, GivesAllMemoryAndHasItBackAfterEachCall) {
    filter();
    EXPECT_THAT(out, testing::IsEmpty());
    EXPECT_GT(blocks.size(), 2);
    EXPECT_EQ(driver.allocations.size(), blocks.size());
}

TEST_F(CudaAllocator, ThatRunsOutAtAnyPointIsAnErrorAndLeaksNothing) {
    int allowed = 0;
    for (;; ++allowed) {
        most_blocks = blocks.size() + allowed;
        const std::string refusal = refusal_of([&] { filter(); });
        if (refusal == "(it was accepted)") {
            break;
        }
        ASSERT_THAT(refusal, HasSubstr("no memory on the device"));
        ASSERT_THAT(out, testing::IsEmpty());
    }
    EXPECT_GT(allowed, 2);
}

TEST_F(CudaAllocator, HasItsMemoryBackAfterItIsReplaced) {
    const Tensor x(context, picture.dtype(), picture.shape());
    EXPECT_EQ(out.size(), 1);
    EXPECT_EQ(sylvite_context_set_device_allocator(context, nullptr), SYLVITE_OK);
    filter();
    EXPECT_EQ(blocks.size(), 1);
    context.set_device_allocator({allocate, deallocate, this, 0});
    EXPECT_EQ(driver.allocations.size(), 1);
}

TEST_F(CudaAllocator, IsUsedInACaptureOnlyIfItPromisesToServeThem) {
    for (const int serves_captures : {0, 1}) {
        context.set_device_allocator({allocate, deallocate, this, serves_captures});
        EXPECT_THAT(replayed(captured([&] { launch_with("table"); })),
                    testing::ElementsAre("table"));
        EXPECT_EQ(blocks.size(), serves_captures);
    }
}

TEST_F(CudaAllocator, ThatIsIncompleteOrDoesNotAlignIsRefused) {
    EXPECT_THAT(refusal_of([&] { context.set_device_allocator({allocate, nullptr, this, 0}); }),
                HasSubstr("needs both allocate and deallocate"));
    offset = 16;
    EXPECT_THAT(refusal_of([&] { filter(); }), HasSubstr("not aligned to 256 bytes"));
}

} // namespace
} // namespace sylvite::test
