// What Sylvite asks of CUDA's driver. No kernel runs here, so results are not looked at.
#include "apps/imageio/files.h"
#include "sylvite/sylvite.h"
#include "tests/cuda_calls/fake_driver.h"
#include "tests/support/every_kernel.h"
#include "unsharp.h"

namespace sylvite::test {
namespace {

using testing::Each;
using testing::Field;
using testing::HasSubstr;

class CudaCalls : public testing::Test {
protected:
    void SetUp() override {
        context.set_device({kDLCUDA, 0});
        driver.launches.clear();
    }

    void TearDown() override {
        EXPECT_THAT(driver.stack, testing::IsEmpty());
        context.release_scratch();
        EXPECT_THAT(driver.allocations, testing::IsEmpty());
    }

    void expect_launches_in(FakeContext *owner, void *stream) {
        EXPECT_THAT(driver.launches, testing::Not(testing::IsEmpty()));
        EXPECT_THAT(driver.launches, Each(Field(&FakeDriver::Launch::context, owner)));
        EXPECT_THAT(driver.launches, Each(Field(&FakeDriver::Launch::stream, stream)));
        driver.launches.clear();
    }

    FakeDriver &driver = fake_driver();
    Context context;
    const Tensor picture = zeros(u8, {200, 300, 3});
};

TEST_F(CudaCalls, HistogramsOfABatchTakeBoundedMemory) {
    const size_t usual = std::exchange(driver.capacity, size_t{64} << 20);
    for (const char *call : {"equalize", "threshold(method=otsu)"}) {
        EXPECT_NO_THROW(run(call, {zeros(f32, {100, 8, 8, 3})}, context)) << call;
        EXPECT_NO_THROW(run(call, {zeros(u16, {8, 8, 300})}, context)) << call;
    }
    driver.capacity = usual;
}

TEST_F(CudaCalls, UseTheStreamsContextOrTheThreadsOrThePrimary) {
    run("gray", {picture}, context);
    expect_launches_in(fake_primary_context(0), nullptr);

    FakeContext own{0};
    driver.stack.push_back(&own);
    run("gray", {picture}, context);
    expect_launches_in(&own, nullptr);
    context.set_device({kDLCUDA, 1});
    run("gray", {picture}, context);
    expect_launches_in(fake_primary_context(1), nullptr);
    EXPECT_THAT(driver.stack, testing::ElementsAre(&own));
    driver.stack.clear();

    FakeStream stream{&own};
    EXPECT_THAT(refusal_of([&] { context.set_device({kDLCUDA, 1}, &stream); }),
                HasSubstr("the stream is not on cuda:1"));
    context.set_device({kDLCUDA, 0}, &stream);
    run("gray", {picture}, context);
    expect_launches_in(&own, &stream);
}

TEST_F(CudaCalls, OnDeviceTensorsNeitherWaitNorAllocateAgain) {
    const Tensor x = picture.to_device(context);
    const Tensor y(context, x.dtype(), x.shape());
    const int waits = driver.waits;
    const auto filter = [&] { run_into("convolve(row=[1, 2], column=[3, 4])", {x}, {y}, context); };
    filter();
    const int made = driver.allocations_made;
    filter();
    EXPECT_EQ(driver.allocations_made, made);
    EXPECT_EQ(driver.waits, waits);
}

TEST_F(CudaCalls, InAGraphCaptureOnlyLaunchOrAreRefused) {
    FakeStream stream{fake_primary_context(0)};
    context.set_device({kDLCUDA, 0}, &stream);
    const Tensor x = picture.to_device(context);
    const Tensor y(context, x.dtype(), x.shape());
    const auto blur = [&] { run_into("convolve(row=[1, 2], column=[3, 4])", {x}, {y}, context); };
    blur(); // The pool now holds all the scratch that this needs.
    driver.launches.clear();
    const std::tuple before(driver.allocations_made, driver.uploads, driver.downloads,
                            driver.waits);

    stream.is_capturing = true;
    run_into("invert", {x}, {y}, context);
    expect_launches_in(stream.context, &stream);
    const auto refusal = HasSubstr("cannot be captured in a CUDA graph");
    EXPECT_THAT(refusal_of(blur), refusal);
    EXPECT_THAT(refusal_of([&] { run_into("invert", {picture}, {y}, context); }), refusal);
    EXPECT_THAT(refusal_of([&] { std::ignore = y.to_host(context); }), refusal);
    EXPECT_THAT(refusal_of([&] { context.synchronize(); }), refusal);
    const DLTensor from = picture;
    DLTensor to = y;
    EXPECT_EQ(sylvite_tensor_copy(context, &from, &to), SYLVITE_UNSUPPORTED);
    EXPECT_EQ(std::tuple(driver.allocations_made, driver.uploads, driver.downloads, driver.waits),
              before);

    stream.is_capturing = false;
    EXPECT_NO_THROW(blur());
}

TEST_F(CudaCalls, OfAChainCopyInAndOutOnce) {
    driver.uploads = driver.downloads = 0;
    run("gray | f32 | sobel | max_pool(kernel=2)", {picture}, context);
    EXPECT_EQ(driver.uploads, 1);
    EXPECT_EQ(driver.downloads, 1);
}

TEST_F(CudaCalls, OfUnsharpAreOneLaunchOnTheTargetThatItWasCompiledFor) {
    const Tensor sharp = zeros(u8, picture.shape());
    const DLTensor from = picture;
    DLTensor to = sharp;
    EXPECT_EQ(unsharp(nullptr, &from, 1, &to), SYLVITE_OK);
    EXPECT_EQ(driver.launches.size(), 1);
    sylvite_context_release_scratch(nullptr);
}

TEST_F(CudaCalls, ThatFailAreErrorsAndLeakNothing) {
    const auto filter = [&] { run("gaussian_blur(sigma=3) | harris", {picture}, context); };
    int failures = 0;
    for (driver.capacity = 0; refusal_of(filter) != "(it was accepted)";
         driver.capacity += 100000) {
        ASSERT_THAT(refusal_of(filter), HasSubstr("no memory on the device"));
        ++failures;
    }
    EXPECT_GT(failures, 10);
    driver.capacity = FakeDriver().capacity;
    driver.launch_result = 700;
    EXPECT_THAT(refusal_of(filter), HasSubstr("could not launch a kernel: CUDA_ERROR_FAKE"));
    driver.launch_result = 0;
}

// So the checkers that follow these calls on OpenCL meet every kernel too.
TEST_F(CudaCalls, ForEveryKernelLoadEveryModuleWithinTheLimits) {
    for_every_kernel([&](const std::string &call, const Tensors &inputs) {
        EXPECT_NO_THROW(run(call, inputs, context)) << call;
    });
    const std::string library = io::read_file(SYLVITE_BINARY_DIR "/lib/libsylvite.a");
    constexpr std::string_view kStart = "//\n// Generated by LLVM NVPTX";
    int count = 0;
    for (size_t at = library.find(kStart); at != library.npos; at = library.find(kStart, at + 1)) {
        const std::string module = library.c_str() + at;
        EXPECT_TRUE(driver.modules.contains(module)) << "module " << count << module.substr(0, 600);
        ++count;
    }
    EXPECT_GT(count, 100);
}

} // namespace
} // namespace sylvite::test
