// Calls are captured in CUDA graphs, and replayed.
#include "runtime/dispatch/by_name.h"
#include "sylvite/sylvite.h"
#include "tests/cuda_calls/on_fake_driver.h"
#include "tests/support/every_kernel.h"
#include "unsharp.h"

namespace sylvite::test {
namespace {

using testing::HasSubstr;

class CudaCapture : public OnFakeDriver {
protected:
    void SetUp() override {
        OnFakeDriver::SetUp();
        context.set_device({kDLCUDA, 0}, &stream);
        x = picture.to_device(context);
        y = Tensor(context, x.dtype(), x.shape());
    }

    void TearDown() override {
        x = y = {};
        OnFakeDriver::TearDown();
    }

    // This needs both scratch memory and tables.
    void blur() { run_into("convolve(row=[1, 2], column=[3, 4])", {x}, {y}, context); }

    Tensor x, y;
};

TEST_F(CudaCapture, OfACallWithScratchAndTablesOutlivesTheContext) {
    driver.uploaded.clear();
    blur(); // The pool now holds all the scratch that this needs, where a capture could find it.
    finish_stream();
    const std::vector<std::string> tables = driver.uploaded;
    ASSERT_FALSE(tables.empty());
    FakeGraph *graph = captured([&] { blur(); });
    EXPECT_EQ(replayed(graph), tables);
    captured([&] { run_into("convolve(row=[5, 6], column=[7, 8])", {x}, {y}, context); });
    context = Context();
    EXPECT_EQ(replayed(graph), tables);
}

TEST_F(CudaCapture, OfAPipelineReplays) {
    const DLTensor from = x;
    DLTensor to = y;
    FakeGraph *graph = captured([&] { check(unsharp(context, &from, 1, &to)); });
    EXPECT_FALSE(graph->nodes.empty());
    replayed(graph);
}

TEST_F(CudaCapture, OfEveryOperatorReplays) {
    const auto capture = [&](const std::string &call, const Tensors &inputs) {
        SCOPED_TRACE(call);
        const auto on_device = [&](Tensors tensors) {
            for (Tensor &tensor : tensors) {
                tensor = tensor.to_device(context);
            }
            return tensors;
        };
        const Tensors from = on_device(inputs);
        const Tensors to = on_device(run(call, inputs, context));
        FakeGraph *graph = captured([&] { run_into(call, from, to, context); });
        context.release_scratch();
        replayed(graph);
        cuGraphDestroy(graph);
    };
    for_every_kernel(capture, GpuApi::cuda);
}

TEST_F(CudaCapture, KeepsALargeTableUntilTheGraphIsDestroyed) {
    const std::string table(300000, 'a');
    FakeGraph *graph = captured([&] { launch_with(table); });
    launch_with(std::string(table.size(), 'b'));
    captured([&] { launch_with(std::string(table.size(), 'c')); });
    EXPECT_TRUE(replayed(graph) == std::vector{table});

    const size_t pinned = driver.pinned.size();
    for (size_t round = 0; round <= pinned; ++round) {
        cuGraphDestroy(graph);
        graph = captured([&] { launch_with(table); });
    }
    EXPECT_EQ(driver.pinned.size(), pinned);
}

TEST_F(CudaCapture, FillsAnEmptyInputsStandInWithZeros) {
    const Tensor empty(context, x.dtype(), {1, 0, 4, 3});
    const Tensor padded(context, x.dtype(), {1, 2, 4, 3});
    const auto pad = [&] {
        run_into("space_to_batch(block=[1, 1], pads=[1, 1, 0, 0])", {empty}, {padded}, context);
    };
    EXPECT_THAT(replayed(captured(pad)), testing::IsEmpty());
}

TEST_F(CudaCapture, SurvivesTheRefusalOfWhatCannotBeReplayed) {
    replayed(captured([&] {
        const auto refusal = HasSubstr("cannot be captured in a CUDA graph");
        const Tensor result = zeros(u8, picture.shape());
        EXPECT_THAT(refusal_of([&] { run_into("invert", {picture}, {y}, context); }), refusal);
        EXPECT_THAT(refusal_of([&] { run_into("invert", {x}, {result}, context); }), refusal);
        EXPECT_THAT(refusal_of([&] { std::ignore = y.to_host(context); }), refusal);
        EXPECT_THAT(refusal_of([&] { context.synchronize(); }), refusal);
        EXPECT_THAT(refusal_of([&] { Tensor(context, x.dtype(), x.shape()); }), refusal);
        blur();
    }));
}

TEST_F(CudaCapture, OfScratchIsRefusedOnADeviceWithNoMemoryPools) {
    stream.context = fake_primary_context(1);
    context.set_device({kDLCUDA, 1}, &stream);
    captured([&] {
        EXPECT_THAT(refusal_of([&] { launch_with("table"); }),
                    HasSubstr("without a device allocator"));
    });
}

TEST_F(CudaCapture, OfAFirstLaunchIsRefusedByAnOldDriver) {
    blur();
    const int usual = std::exchange(driver.version, 12020);
    captured([&] {
        EXPECT_THAT(refusal_of([&] { launch_with("table"); }), HasSubstr("once beforehand"));
        blur();
    });
    driver.version = usual;
}

TEST_F(CudaCapture, SurvivesCallsThatAllocateLoadWaitAndFreeInOtherStreamsAndThreads) {
    FakeStream other(stream.context);
    const auto elsewhere = [&] {
        context.set_device({kDLCUDA, 0}, &other);
        EXPECT_NO_THROW(run("gray", {picture}, context));
        EXPECT_NO_THROW(launch_with(std::string(100000, 'a')));
        EXPECT_NO_THROW(launch_with(std::string(100000, 'b')));
        context.release_scratch();
    };
    captured([&] {
        elsewhere();
        std::thread(elsewhere).join();
    });
}

TEST_F(CudaCapture, OfABlockingStreamSurvivesACallOnTheDefaultStream) {
    stream.is_blocking = true;
    captured([&] {
        context.set_device({kDLCUDA, 0});
        EXPECT_THAT(refusal_of([&] { blur(); }), HasSubstr("while a blocking stream is capturing"));
    });
}

TEST_F(CudaCapture, ThatIsInvalidatedIsNamedAsTheCause) {
    const auto calls = [&] {
        stream.capture->is_invalidated = true;
        EXPECT_THAT(refusal_of([&] { blur(); }), HasSubstr("invalidated the stream's capture"));
    };
    captured(calls, 901);
}

} // namespace
} // namespace sylvite::test
