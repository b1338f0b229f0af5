// Kernels whose threads own aligned vectors, and the general ones that stand behind them.
#include "corners.h"
#include "sylvite/sylvite.h"
#include "tests/devices/on_device.h"
#include "unsharp.h"

namespace sylvite::test {
namespace {

// A window of [rows, columns, channels] within a larger image, whose rows have a pitch of 256
// pixels.
struct Window {
    int64_t left, columns;

    static constexpr int64_t kRows = 7, kPitch = 256;

    [[nodiscard]] DLTensor in(const Tensor &whole, std::array<int64_t, 6> &layout) const {
        const int64_t channels = whole.shape()[2];
        layout = {kRows, columns, channels, kPitch * channels, channels, 1};
        DLTensor window = whole;
        window.shape = layout.data();
        window.strides = layout.data() + 3;
        window.byte_offset = (kPitch + left) * channels * whole.dtype().bits / 8;
        return window;
    }
};

// These are aligned, of a single vector, unaligned, and ragged.
constexpr std::array kWindows{Window{32, 48}, Window{16, 16}, Window{33, 48}, Window{32, 45}};

class LaunchedNames : public LaunchObserver {
public:
    void on_launch(std::string_view kernel) override { last = kernel; }

    std::string last;
};

class KernelsOnViews : public OnDevice {
protected:
    using Call = std::function<int(sylvite_context *, DLTensor *)>;

    // `call` is given a window of each tensor. What lies around those must be left alone.
    void expect_same_in(const Window &window, const Tensors &wholes, const Call &call) {
        const auto results_with = [&](const Context &context) {
            Tensors held;
            std::vector<std::array<int64_t, 6>> layouts(wholes.size());
            std::vector<DLTensor> windows;
            for (const Tensor &whole : wholes) {
                windows.push_back(window.in(held.emplace_back(whole.to_device(context)),
                                            layouts[windows.size()]));
            }
            check(call(context, windows.data()));
            for (Tensor &tensor : held) {
                tensor = tensor.to_host(context);
            }
            return held;
        };
        SCOPED_TRACE(message("{} columns from {}", window.columns, window.left));
        const Tensors wanted = results_with(cpu);
        const Tensors got = results_with(device);
        for (size_t i = 1; i < got.size(); ++i) {
            expect_alike(got[i], wanted[i]);
        }
    }

    Tensor image(ElementType type, int64_t channels) {
        return noise(random, type, {Window::kRows + 2, Window::kPitch, channels});
    }
};

TEST_F(KernelsOnViews, OfOperatorsTakeVectorsOnlyWhereTheyAreAligned) {
    sylvite_gamma_args gamma;
    sylvite_gamma_args_init(&gamma);
    gamma.gamma = 2.2;
    const std::vector<std::pair<int64_t, Call>> calls{
        {3, [](auto *context, DLTensor *t) { return sylvite_invert(context, t, nullptr, t + 1); }},
        {3, [&](auto *context, DLTensor *t) { return sylvite_gamma(context, t, &gamma, t + 1); }},
        {3, [](auto *context, DLTensor *t) { return sylvite_flip(context, t, nullptr, t + 1); }},
        {3, [](auto *context, DLTensor *t) { return sylvite_unsharp(context, t, nullptr, t + 1); }},
        {1, [](auto *context, DLTensor *t) { return sylvite_gray(context, t, nullptr, t + 1); }}};
    LaunchedNames launched;
    static_cast<sylvite_context *>(device)->observer = &launched;
    for (const ElementType type : {u8, f32}) {
        for (const auto &[channels, call] : calls) {
            std::vector<std::string> kernels;
            for (const Window &window : kWindows) {
                expect_same_in(window, {image(type, 3), image(type, channels)}, call);
                kernels.push_back(launched.last);
            }
            EXPECT_THAT(kernels, testing::ElementsAre(kernels[0], kernels[0],
                                                      testing::Ne(kernels[0]), kernels[2]));
        }
    }
}

TEST_F(KernelsOnViews, OfPipelinesMatchTheCpu) {
    for (const Window &window : kWindows) {
        expect_same_in(window, {image(u8, 3), image(u8, 3)},
                       [](auto *context, DLTensor *t) { return unsharp(context, t, 1.5F, t + 1); });
        expect_same_in(
            window, {image(u8, 3), image(f32, 1), image(u8, 1)},
            [](auto *context, DLTensor *t) { return corners(context, t, 1e-4F, t + 1, t + 2); });
    }
}

} // namespace
} // namespace sylvite::test
