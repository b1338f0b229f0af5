// Every test here ends by checking that no rule was broken and that nothing was left behind.
#pragma once

#include "runtime/core/call.h"
#include "tests/cuda_calls/fake_driver.h"
#include "tests/support/calls.h"

#include <utility>

// Halide's kernels launch through this.
extern "C" int sylvite_halide_cuda_run(void *call, sylvite::Program *program, const char *function,
                                       int bx, int by, int bz, int tx, int ty, int tz,
                                       int shared_bytes, const size_t *sizes,
                                       void *const *arguments, const int8_t *is_buffer);

namespace sylvite::test {

// This makes a context current while it lives, as a test's own calls to the driver need.
struct InContext {
    explicit InContext(FakeContext *context) { fake_context_stack().push_back(context); }
    InContext(const InContext &) = delete;
    InContext &operator=(const InContext &) = delete;
    ~InContext() { fake_context_stack().pop_back(); }
};

class OnFakeDriver : public testing::Test {
protected:
    void SetUp() override {
        context.set_device({kDLCUDA, 0});
        driver.launches.clear();
        driver.uploaded.clear();
    }

    void TearDown() override {
        EXPECT_THAT(fake_context_stack(), testing::IsEmpty());
        int mode = kGlobalMode;
        cuThreadExchangeStreamCaptureMode(&mode);
        EXPECT_EQ(mode, kGlobalMode);
        std::ranges::for_each(graphs_, cuGraphDestroy);
        context.release_scratch();
        EXPECT_EQ(driver.allocations.size(), 0);
        EXPECT_THAT(std::exchange(driver.faults, {}), testing::IsEmpty());
    }

    // The graph lasts until the test ends.
    FakeGraph *captured(const std::function<void()> &calls, int result = 0) {
        cuStreamBeginCapture_v2(&stream, kGlobalMode);
        EXPECT_NO_THROW(calls());
        EXPECT_EQ(cuStreamEndCapture(&stream, &graphs_.emplace_back()), result);
        return graphs_.back();
    }

    void finish_stream() {
        const InContext current(stream.context);
        EXPECT_EQ(cuStreamSynchronize(&stream), 0);
    }

    // Returns the bytes that a replay uploads.
    std::vector<std::string> replayed(FakeGraph *graph) {
        finish_stream();
        driver.uploaded.clear();
        cuGraphLaunch(graph, &stream);
        finish_stream();
        return std::exchange(driver.uploaded, {});
    }

    // Launches a kernel that has not been loaded before, and whose one argument is a host's table.
    void launch_with(std::string table, std::array<int, 3> blocks = {1, 1, 1}, int threads = 1) {
        Program program{.source = ".entry kernel(.param .u64 .ptr table)"};
        halide_dimension_t extent(0, static_cast<int>(table.size()), 1);
        halide_buffer_t buffer{.host = reinterpret_cast<uint8_t *>(table.data()),
                               .type = halide_type_of<uint8_t>(),
                               .dimensions = 1,
                               .dim = &extent};
        const std::array<size_t, 2> sizes{sizeof(void *), 0};
        void *argument = &buffer;
        const int8_t is_buffer = 1;
        Call call(context, 0, sylvite_context_device(context));
        call.check(sylvite_halide_cuda_run(&call, &program, "kernel", blocks[0], blocks[1],
                                           blocks[2], threads, 1, 1, 0, sizes.data(), &argument,
                                           &is_buffer));
    }

    FakeDriver &driver = fake_driver();
    FakeStream stream{fake_primary_context(0)};
    Context context;
    const Tensor picture = zeros(u8, {200, 300, 3});

private:
    std::vector<FakeGraph *> graphs_;
};

} // namespace sylvite::test
