// Bad input gets a message that names the argument and its value, and changes no output.
#include "runtime/dispatch/by_name.h"
#include "sylvite/sylvite.hpp"
#include "tests/support/calls.h"

namespace sylvite::test {
namespace {

using testing::Each;
using testing::HasSubstr;

TEST(Refusals, NameTheCauseAndLeaveTheOutput) {
    const Tensor image = zeros(f32, {1, 4, 6, 2});
    const auto regions = [](const std::vector<double> &box) { return tensor_of(f32, {1, 6}, box); };
    struct Case {
        std::string call;
        Tensors inputs;
        std::string cause;
    };
    for (const auto &[call, inputs, cause] : std::vector<Case>{
             {"max_pool(kernel=1)", {zeros(f32, {4})}, "x is f32[4], but must have rank 2, 3 or 4"},
             {"max_pool(kernel=1, layout=nchw)", {zeros(f32, {4, 4})}, "layout=nchw needs rank 4"},
             {"avg_pool(kernel=1)", {zeros(u8, {4, 4})}, "x is u8[4, 4], but its type must be"},
             {"max_pool(kernel=2, stride=[0, 1])", {image}, "stride is [0, 1]"},
             {"max_pool(kernel=5)", {image}, "kernel is [5, 5]"},
             {"max_pool(kernel=2, padding=2)", {image}, "padding is [2, 2, 2, 2]"},
             {"max_pool(kernel=1)", {zeros(f32, {1, 0, 6, 2})}, "only its batch may be empty"},
             {"max_pool(kernel=2)", {image}, "y is f32[1, 4, 6, 2], but must be f32[1, 2, 3, 2]"},
             {"batch_to_space(block=2147483647)", {image}, "block is [2147483647, 2147483647]"},
             {"batch_to_space(block=2)", {image}, "a batch of 1, which is no multiple of 4"},
             {"space_to_batch(block=4)", {image}, "block is [4, 4], which does not divide"},
             {"pad_same(kernel=1, value=256)", {zeros(u8, {2, 2})}, "value is 256"},
             {"correlation(max_displacement=3)", {image, image}, "need an image of at least 7 x 7"},
             {"correlation(max_displacement=0, kernel_size=2)", {image, image}, "kernel_size is 2"},
             {"correlation(max_displacement=0)", {image, zeros(f64, {1, 4, 6, 2})}, "b is f64"},
             {"integral_image", {zeros(u8, {3000, 3000})}, "ask for type=i64"},
             {"scale_sub_region(value=2)",
              {image, regions({1, 1, 1, 5, 1, 1})},
              "regions[0, 3] is 5"},
             {"scale_sub_region(value=2)",
              {image, regions({0, 1, 1, 1, 1, 1})},
              "regions[0, 0] is 0"},
             {"scale_sub_region(value=2)", {image, regions({1, 1, 1, 1.5, 1, 1})}, "is 1.5"},
         }) {
        const Tensor output = tensor_of(f32, image.shape(), std::vector<double>(image.size(), 7));
        EXPECT_THAT(refusal_of([&] { run_into(call, inputs, {output}); }), HasSubstr(cause));
        EXPECT_THAT(values_of(output), Each(7)) << call;
    }
}

TEST(Refusals, CoverOverlapButNotInterleaving) {
    const Tensor memory = zeros(f32, {4, 8});
    const auto columns = [&](int first, int64_t step) {
        return Tensor::view(memory.data<float>() + first, {4, 4}, {8, step});
    };
    const auto outcome = [](const Tensor &x, const Tensor &y) {
        return refusal_of([&] { run_into("max_pool(kernel=1)", {x}, {y}); });
    };
    EXPECT_THAT(outcome(memory, memory), HasSubstr("the output y overlaps x"));
    EXPECT_THAT(outcome(columns(0, 1), columns(3, 1)), HasSubstr("the output y overlaps x"));
    EXPECT_THAT(outcome(columns(0, 1), columns(4, 0)), HasSubstr("two elements one address"));
    EXPECT_THAT(outcome(columns(0, 1), columns(4, 1)), HasSubstr("accepted"));
    EXPECT_THAT(outcome(columns(0, 2), columns(1, 2)), HasSubstr("accepted"));
}

TEST(Refusals, CoverMalformedTensors) {
    const Tensor image = zeros(u8, {4, 4});
    const Tensor output = zeros(u8, {4, 4});
    std::array<int64_t, 2> numbers{};
    const auto outcome = [&](const auto &spoil) {
        DLTensor x = image;
        spoil(x);
        return refusal_of([&] { gray_into(x, {}, output); });
    };
    const auto pair_of = [&](int64_t number) { return (numbers = {number, number}).data(); };
    EXPECT_THAT(outcome([](DLTensor &x) { x.data = nullptr; }), HasSubstr("x has null data"));
    EXPECT_THAT(outcome([](DLTensor &x) { x.shape = nullptr; }), HasSubstr("x has a null shape"));
    EXPECT_THAT(outcome([](DLTensor &x) { x.ndim = -1; }), HasSubstr("x has rank -1"));
    EXPECT_THAT(outcome([](DLTensor &x) { x.dtype.lanes = 4; }), HasSubstr("4 lanes"));
    EXPECT_THAT(outcome([](DLTensor &x) { x.device.device_type = kDLMetal; }), HasSubstr("device"));
    EXPECT_THAT(outcome([&](DLTensor &x) { x.shape = pair_of(-4); }), HasSubstr("[-4, -4]"));
    EXPECT_THAT(outcome([&](DLTensor &x) { x.shape = pair_of(INT64_MAX); }), HasSubstr("limit"));
    EXPECT_THAT(outcome([&](DLTensor &x) { x.strides = pair_of(INT64_MIN); }), HasSubstr("stride"));
}

TEST(ShapeQuery, NeedsNoDataAndRefusesAsTheCallDoes) {
    const Tensor maps = Tensor::view<float>(nullptr, {2, 6, 8, 3});
    CorrelationArgs args;
    args.max_displacement = 1;
    const sylvite_shape y = correlation_shape(maps, maps, args);
    EXPECT_THAT(std::span(y.shape, y.ndim), testing::ElementsAre(2, 4, 6, 9));

    const Tensor flow = Tensor::view<float>(nullptr, {2, 6, 8, 2});
    const auto [dx, dflow] = warp_grad_shape(maps, flow, maps);
    EXPECT_EQ(dx.shape[3], 3);
    EXPECT_EQ(dflow.shape[3], 2);
    EXPECT_THROW(correlation_shape(maps, flow, args), Error);
}

TEST(EmptyBatch, GivesAnEmptyResult) {
    const Tensor none = zeros(f32, {0, 4, 6, 2});
    EXPECT_EQ(to_text(type_of(run("max_pool(kernel=2) | integral_image", {none})[0])),
              "f32[0, 3, 4, 2]");
}

} // namespace
} // namespace sylvite::test
