#include "runtime/dispatch/by_name.h"
#include "tests/support/calls.h"
#include "tests/support/counting_allocator.h"

#include <sys/mman.h>

namespace sylvite::test {
namespace {

constexpr size_t kMegabyte = 1 << 20;

struct Sample {
    std::string call;
    Tensors inputs;
};

std::vector<Sample> core_samples() {
    const Tensor deep = zeros(f32, {1, 48, 64, 256});
    const Tensor wide = zeros(f32, {1, 3, 20, 40000});
    const std::string flownet = "(max_displacement=20, stride_2=2, pad=20)";
    return {{"correlation" + flownet, {deep, deep}},
            {"correlation_grad" + flownet, {deep, deep, zeros(f32, {1, 48, 64, 441})}},
            {"correlation(max_displacement=2, kernel_size=5, pad=4, layout=nchw)", {wide, wide}},
            {"correlation(max_displacement=900, stride_2=300, pad=900)", {deep, deep}},
            {"integral_image", {zeros(u8, {2160, 3840})}},
            {"integral_image_grad(layout=nchw)", {wide}},
            {"scale_sub_region(value=2)", {deep, tensor_of(i32, {1, 6}, {1, 2, 1, 2, 1, 2})}},
            {"space_to_batch(block=2) | batch_to_space(block=2)", {deep}},
            {"pad_same(kernel=3)", {deep.as_strided({1, 48, 32, 256}, {0, 16384, 512, 1})}},
            {"max_pool(kernel=[9, 301], stride=1, padding=same, layout=nchw)", {wide}},
            {"avg_pool(kernel=[48, 64])", {deep}},
            {"max_pool_grad(kernel=31, stride=1, padding=same)", {deep, deep}}};
}

size_t bytes_of(const Tensors &tensors) {
    size_t bytes = 0;
    std::ranges::for_each(tensors, [&](const Tensor &tensor) { bytes += tensor.bytes(); });
    return bytes;
}

TEST(Scratch, StaysWithinTwiceTheTensorsAndIsReused) {
    for (const auto &[call, inputs] : core_samples()) {
        CountingContext counted(1);
        const size_t tensors = bytes_of(inputs) + bytes_of(run(call, inputs, counted.context));
        EXPECT_LE(counted.peak_bytes, 2 * tensors + 4 * kMegabyte) << call;
        const int first_allocations = counted.allocations;
        run(call, inputs, counted.context);
        EXPECT_EQ(counted.allocations, first_allocations) << call;
        counted.context.release_scratch();
        EXPECT_EQ(counted.live_bytes, 0) << call;
    }
}

TEST(Scratch, OfPictureFiltersDoesNotGrowWithHeight) {
    for (const std::string call : {"box_blur(radius=20)", "adaptive_threshold"}) {
        const auto peak_at = [&](int64_t height) {
            CountingContext counted(1);
            run(call, {zeros(u8, {height, 1100, 3})}, counted.context);
            return counted.peak_bytes;
        };
        EXPECT_EQ(peak_at(128), peak_at(1024)) << call;
    }
}

TEST(Scratch, OfHistogramsIsForEachThreadAndNotEachPlane) {
    for (const std::string call : {"equalize", "threshold(method=otsu)"}) {
        for (const Tensor &x : {zeros(f32, {50, 8, 8, 3}), zeros(u16, {8, 8, 150}),
                                zeros(u8, {9000, 2, 2, 1}), zeros(f32, {20, 64, 64, 3})}) {
            CountingContext counted(2);
            run(call, {x}, counted.context);
            EXPECT_LT(counted.peak_bytes, 20 * kMegabyte) << message("{} of {}", call, type_of(x));
        }
    }
}

// Its levels are whole images: 13 floats for each pixel, of which some reuse others' memory.
TEST(Scratch, OfFlowIsAFewImages) {
    CountingContext counted(1);
    run("flow", Tensors(2, zeros(u8, {1024, 1100, 3})), counted.context);
    EXPECT_LT(counted.peak_bytes, sizeof(float) * 13 * 1024 * 1100);
}

TEST(Scratch, IsKeptOnlyUpToTheLimit) {
    CountingContext counted(2);
    counted.context.set_scratch_limit(0);
    run("box_blur(radius=20)", {zeros(u8, {300, 1100, 3})}, counted.context);
    EXPECT_GT(counted.peak_bytes, 0);
    EXPECT_EQ(counted.live_bytes, 0);
}

// Only the pages that are touched take memory.
TEST(LargeTensors, MayHaveStridesPast32Bits) {
    constexpr int64_t kStride = (int64_t{1} << 32) + 5;
    constexpr size_t kBytes = 3 * kStride;
    void *memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(memory, MAP_FAILED);
    const Tensor x = Tensor::view(static_cast<uint8_t *>(memory), {3, 2}, {kStride, 1});
    const Tensor y = Tensor::view(static_cast<uint8_t *>(memory) + 2, {3, 1}, {kStride, 1});
    assign(x, {1, 2, 6, 5, 3, 4});
    run_into("max_pool(kernel=[1, 2])", {x}, {y});
    EXPECT_THAT(values_of(y), testing::ElementsAre(2, 6, 4));
    munmap(memory, kBytes);
}

TEST(LargeTensors, MayHaveMoreThan2To31Elements) {
    constexpr int64_t kSide = 46400;
    const Tensor x = zeros(u8, {kSide, kSide});
    x.data<uint8_t>()[x.size() - 1] = 9;
    const Tensor padded = run("pad_same(kernel=[3, 1], value=4)", {x})[0];
    EXPECT_EQ(padded.data<uint8_t>()[padded.size() - 1 - kSide], 9);
    EXPECT_EQ(padded.data<uint8_t>()[padded.size() - 1], 4);
    EXPECT_THAT(values_of(run("max_pool(kernel=23200)", {x})[0]), testing::ElementsAre(0, 0, 0, 9));
}

} // namespace
} // namespace sylvite::test
