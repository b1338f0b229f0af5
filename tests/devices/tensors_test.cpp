// Tensors and memory on a device.
#include "sylvite/sylvite.h"
#include "tests/devices/on_device.h"
#include "unsharp.h"

#include <future>

namespace sylvite::test {
namespace {

using testing::HasSubstr;
using DeviceTensors = OnDevice;

// [rows, columns, 3] within a buffer of [rows + 1, 2 * columns + 1, 4], upside down.
DLTensor window_in(const Tensor &buffer, std::array<int64_t, 6> &layout) {
    const int64_t pitch = buffer.shape()[1] * 4;
    layout = {buffer.shape()[0] - 1, buffer.shape()[1] / 2, 3, -pitch, 8, 1};
    DLTensor window = buffer;
    window.shape = layout.data();
    window.strides = layout.data() + 3;
    window.byte_offset = (layout[0] * pitch + 5) * buffer.dtype().bits / 8;
    return window;
}

TEST_F(DeviceTensors, MayHaveOffsetsGapsAndNegativeStrides) {
    using Call = std::function<int(sylvite_context *, DLTensor *, DLTensor *)>;
    sylvite_box_blur_args box;
    sylvite_box_blur_args_init(&box);
    box.radius = 2;
    const Call blur = [&](auto *context, auto *x, auto *y) {
        return sylvite_box_blur(context, x, &box, y);
    };
    const Call sharpen = [](auto *context, auto *x, auto *y) { return unsharp(context, x, 1, y); };
    for (const auto &[type, call] : {std::pair(f32, blur), {u16, blur}, {u8, sharpen}}) {
        const Tensor source = noise(random, type, {41, 141, 4});
        const Tensor blank = noise(random, type, source.shape());
        const auto result_with = [&](const Context &context, const Call &filter) {
            const Tensor x = source.to_device(context);
            const Tensor y = blank.to_device(context);
            std::array<int64_t, 6> layout{};
            DLTensor from = window_in(x, layout);
            DLTensor to = window_in(y, layout);
            check(filter(context, &from, &to));
            return y.to_host(context);
        };
        expect_alike(result_with(device, call), result_with(cpu, call));
    }
}

TEST_F(DeviceTensors, ChooseTheDeviceWhenTheContextDoesNot) {
    const Tensor x = noise(random, f32, {9, 9, 2});
    const Tensor y(device, x.dtype(), x.shape());
    run_into("sobel", {x.to_device(device)}, {y}, cpu);
    expect_alike(y.to_host(device), run("sobel", {x}, cpu)[0]);
}

TEST_F(DeviceTensors, MayBeAddedToInPlace) {
    const Tensor dy = noise(random, f32, {2, 9, 70, 2});
    const Tensor into = noise(random, f32, dy.shape());
    const Tensor regions = tensor_of(i32, {2, 6}, {1, 1, 2, 8, 3, 60, 1, 2, 1, 9, 1, 70});
    const Tensor held = into.to_device(device);
    run_into("scale_sub_region_grad(value=3)", {dy, regions, held}, {held}, device);
    expect_alike(held.to_host(device),
                 run("scale_sub_region_grad(value=3)", {dy, regions, into}, cpu)[0]);
}

TEST_F(DeviceTensors, ThatAreEmptyAreReadAsZerosFromUsedScratch) {
    const Tensor padded(device, dtype_of(u8), {1, 2, 4, 1});
    const Tensor empty(device, padded.dtype(), {1, 0, 4, 1});
    std::ignore = tensor_of(u8, {4}, {1, 2, 3, 4}).to_device(device);
    run_into("space_to_batch(block=[1, 1], pads=[1, 1, 0, 0])", {empty}, {padded}, device);
    EXPECT_THAT(values_of(padded.to_host(device)), testing::Each(0));
}

TEST_F(DeviceTensors, AreRefusedWhenTheyOverlapOrAreElsewhere) {
    const Tensor x = zeros(f32, {4, 4}).to_device(device);
    EXPECT_THAT(refusal_of([&] { run_into("sobel", {x}, {x}, device); }), HasSubstr("overlaps"));
    const Tensor y(device, x.dtype(), x.shape());
    DLTensor from = x;
    DLTensor to = y;
    from.device.device_id = 7;
    EXPECT_EQ(sylvite_sobel(device, &from, nullptr, &to), SYLVITE_INVALID_ARGUMENT);
    EXPECT_THAT(sylvite_last_error(), HasSubstr(":7, but the call is on"));
    from = x;
    from.byte_offset = 1;
    EXPECT_EQ(sylvite_sobel(device, &from, nullptr, &to), SYLVITE_UNSUPPORTED);
    EXPECT_THAT(sylvite_last_error(), HasSubstr("aligned"));
}

TEST_F(DeviceTensors, RunningOutOfMemoryIsAnErrorAndTheNextCallWorks) {
    void *memory = nullptr;
    EXPECT_EQ(sylvite_device_allocate(device, size_t{1} << 50, &memory), SYLVITE_OUT_OF_MEMORY);
    EXPECT_THAT(sylvite_last_error(), HasSubstr("no memory on the device"));
    const Tensor x = noise(random, u8, {9, 9, 3});
    expect_alike(run("gray", {x}, device)[0], run("gray", {x}, cpu)[0]);
}

TEST_F(DeviceTensors, ManyThreadsGetTheSameBits) {
    const std::string chain = "gaussian_blur(sigma=2) | integral_image | normalize(mean=[1, 2, 3])";
    std::vector<std::future<void>> threads;
    for (int i = 0; i < 8; ++i) {
        const Tensor x = noise(random, f32, {40 + i, 50, 3});
        const std::vector<double> alone = values_of(run(chain, {x}, device)[0]);
        threads.push_back(std::async(std::launch::async, [=, this] {
            for (int round = 0; round < 20; ++round) {
                EXPECT_EQ(values_of(run(chain, {x}, device)[0]), alone);
            }
        }));
    }
}

TEST_F(DeviceTensors, MoreRowsAndImagesThanAGridAxisHoldsWork) {
    for (const std::vector<int64_t> &shape :
         {std::vector<int64_t>{70000, 1, 2, 1}, {1, 17000000, 1, 1}}) {
        const Tensor x = noise(random, u8, shape);
        EXPECT_EQ(values_of(run("u16", {x}, device)[0]), values_of(x));
    }
}

TEST_F(DeviceTensors, AMissingDeviceIsRefusedAndTheCpuStillWorks) {
    for (const DLDeviceType type : {kDLCUDA, kDLOpenCL}) {
        EXPECT_EQ(sylvite_context_set_device(cpu, {type, 99}, nullptr), SYLVITE_UNSUPPORTED);
        EXPECT_THAT(sylvite_last_error(), HasSubstr("there is no"));
    }
    EXPECT_THAT(values_of(run("u16", {tensor_of(u8, {1, 1}, {7})}, cpu)[0]),
                testing::ElementsAre(7));
    EXPECT_TRUE(std::ranges::any_of(devices(), [&](const sylvite_device_info &info) {
        return same_device(info.device, sylvite_context_device(device)) && info.memory > 0;
    }));
}

} // namespace
} // namespace sylvite::test
