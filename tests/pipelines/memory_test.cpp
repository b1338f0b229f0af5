// Generated pipelines on guarded memory, at every SIMD level that this CPU has.
#include "apps/pipelines/libraries.h"
#include "apps/pipelines/loaded_pipeline.h"
#include "runtime/core/cpu.h"
#include "runtime/dispatch/by_name.h"
#include "tests/support/counting_allocator.h"
#include "tests/support/shared_cases.h"

namespace sylvite::test {
namespace {

LoadedPipeline compiled(const std::string &text, const std::string &target = "host") {
    const TemporaryFolder folder;
    const aot::Pipeline pipeline({"test.syl", text}, false);
    write_shared_library({pipeline, "test", aot::machines_for(target)}, folder.path() / "test.so");
    return {folder.path() / "test.so", "test"};
}

Tensors results_of(const LoadedPipeline &pipeline, const Tensors &inputs,
                   sylvite_context *context = nullptr) {
    Tensors outputs = pipeline.allocate_outputs(inputs);
    pipeline.run(context, inputs, {}, outputs);
    return outputs;
}

class Chains : public testing::TestWithParam<const char *> {};

TEST_P(Chains, StayInsideTheirTensorsAndMatchThePrebuiltKernels) {
    const LoadedPipeline pipeline =
        compiled(message("input x: f32[n, h, w, 3]\noutput y = x | {}", GetParam()), "cpu");
    for_seeds(25, [&](Random &random) {
        const std::vector<int64_t> shape{random.extent(2), random.extent(80), random.extent(400),
                                         3};
        const GuardedTensor x(f32, shape, random, random.one_in(3));
        assign(x.tensor(), random.planes(f32, 1, 1, 1, static_cast<int>(x.tensor().size())).values);
        const Tensor wanted = run(GetParam(), {x.tensor()}).at(0);
        const GuardedTensor y(type_of(wanted).type, wanted.shape(), random, random.one_in(3));
        for (int level = SYLVITE_SIMD_BASELINE; level <= best_simd(); ++level) {
            SCOPED_TRACE(message("{} at SIMD level {}", shape, level));
            const Context context;
            context.set_simd(static_cast<sylvite_simd>(level));
            const auto with_threads = [&](int threads) {
                assign(y.tensor(), std::vector<double>(wanted.size(), 77));
                context.set_threads(threads);
                pipeline.run(context, Tensors{x.tensor()}, {}, Tensors{y.tensor()});
                return values_of(y.tensor());
            };
            const std::vector<double> alone = with_threads(1);
            ASSERT_TRUE(are_close(alone, values_of(wanted), rounding(f32, 1000)));
            ASSERT_EQ(with_threads(4), alone);
        }
        EXPECT_TRUE(y.gaps_are_untouched());
    });
}

INSTANTIATE_TEST_SUITE_P(
    Pipeline, Chains,
    testing::Values(
        "gaussian_blur(sigma=2) | sobel(border=wrap) | pad(pads=[1, 0, 40, 2], border=reflect)",
        "gray | harris | max_pool(kernel=3, stride=2, padding=same)",
        "letterbox(size=[50, 333], method=bicubic) | normalize(mean=[1, 2, 3])",
        "resize(scale=[2, 4], method=nearest) | space_to_batch(block=2) | avg_pool(kernel=[1, 2])",
        "box_blur(radius=9, layout=nchw) | resize(size=[7, 5], layout=nchw) | "
        "crop(left=1, layout=nhwc)"));

TEST(Pipeline, ScratchDoesNotGrowWithTheImage) {
    const LoadedPipeline pipeline =
        compiled("input x: u8[h, w, 3]\noutput y = x | f32 | gaussian_blur(sigma=2) | sobel | "
                 "box_blur(radius=3) | harris");
    const auto memory_for = [&](int64_t height, int64_t width) {
        CountingContext counting(1);
        results_of(pipeline, {zeros(u8, {height, width, 3})}, counting.context);
        return std::pair(counting.allocations, counting.peak_bytes);
    };
    EXPECT_EQ(memory_for(8000, 700), memory_for(1000, 700));
    EXPECT_EQ(memory_for(1000, 5820), memory_for(1000, 700));
    // Less than half of one stage's whole image at the smallest of these sizes.
    EXPECT_LT(memory_for(8000, 700).second, 1000 * 700 * 3 * sizeof(float) / 2);
}

TEST(Pipeline, PassesTheSharedCases) {
    SYLVITE_NEEDS_SHARED_DATA();
    expect_shared_cases_pass([](const SharedCase &given) {
        std::string text;
        std::vector<std::string> names;
        for (const Tensor &input : given.inputs) {
            const TensorType type = type_of(input);
            // A pipeline clamps regions, and holds only the types that it can do arithmetic on.
            if (given.must_fail || std::ranges::count(language::kPipelineTypes, type.type) == 0) {
                return run(message("{}({})", given.op, given.arguments), given.inputs);
            }
            std::vector<std::string> sizes;
            for (int axis = 0; axis < type.rank; ++axis) {
                sizes.push_back(message("s{}_{}", names.size(), axis));
            }
            text += message("input {}: {}[{}]\n", names.emplace_back(message("x{}", names.size())),
                            type.type, join(sizes));
        }
        text += message("output {} = {}({}, {})", given.op == "correlation_grad" ? "da, db" : "y",
                        given.op, join(names), given.arguments);
        const std::string device = name_of(test_device().value_or(kHost));
        return results_of(
            compiled(text, test_device() ? device.substr(0, device.find(':')) : "host"),
            given.inputs);
    });
}

} // namespace
} // namespace sylvite::test
