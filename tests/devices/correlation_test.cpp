// The correlations' kernels that keep their sums in registers, against plain loops. Sizes are small
// enough for a checker of races and addresses, and leave the last tile and block part empty.
#include "generators/syntax/binding.h"
#include "runtime/dispatch/invoke.h"
#include "tests/devices/on_device.h"
#include "tests/reference/correlation_lookup.h"

#include <numeric>

namespace sylvite::test {
namespace {

using reference::Sweep;
using testing::Each;
using testing::HasSubstr;

// Each dense run of a tensor has `margin` elements of NaN on either side.
struct Placing {
    bool is_planar;
    int margin = 0;
    ElementType type = f32;
};

class PlacedTensor {
public:
    PlacedTensor(const Planes &planes, Placing placing, const Context &device)
        : planes_(planes), placing_(placing) {
        shape_ = placing.is_planar ? Axes{planes.n, planes.c, planes.h, planes.w}
                                   : Axes{planes.n, planes.h, planes.w, planes.c};
        const int64_t pitch = shape_[3] + int64_t{2} * placing.margin;
        strides_ = {shape_[1] * shape_[2] * pitch, shape_[2] * pitch, pitch, 1};
        std::vector<double> values(shape_[0] * strides_[0], NAN);
        planes.each([&](auto... at) { values[index(at...)] = planes(at...); });
        memory_ = tensor_of(placing.type, {std::ssize(values)}, values).to_device(device);
    }

    DLTensor view() {
        DLTensor tensor = memory_;
        tensor.ndim = 4;
        tensor.shape = shape_.data();
        tensor.strides = strides_.data();
        tensor.byte_offset = placing_.margin * static_cast<uint64_t>(size_of(placing_.type));
        return tensor;
    }

    // It also checks that the margins are untouched.
    [[nodiscard]] std::vector<double> values(const Context &device) const {
        std::vector<double> all = values_of(memory_.to_host(device));
        const Planes found = reference::tabulate(
            planes_, [&](auto... at) { return std::exchange(all[index(at...)], NAN); });
        EXPECT_THAT(all, Each(testing::IsNan()));
        return found.values;
    }

private:
    using Axes = std::array<int64_t, 4>;

    [[nodiscard]] int64_t index(int n, int c, int y, int x) const {
        const Axes at = placing_.is_planar ? Axes{n, c, y, x} : Axes{n, y, x, c};
        return std::inner_product(at.begin(), at.end(), strides_.begin(), int64_t{placing_.margin});
    }

    Planes planes_;
    Placing placing_;
    Axes shape_{}, strides_{};
    Tensor memory_;
};

struct Window {
    std::string op, arguments;
    std::array<int, 3> rows, columns; // The first offset, the step and the count.
    int groups = 1;
};

Window flownet_window(int reach, int step) {
    const std::array offsets{-(reach / step) * step, step, 2 * (reach / step) + 1};
    return {"correlation", message("max_displacement={}, stride_2={}, pad={}", reach, step, reach),
            offsets, offsets};
}

Window sampler_window(int high, int wide, int down, int across) {
    return {"spatial_correlation",
            message("patch_size=[{}, {}], dilation_patch=[{}, {}]", high, wide, down, across),
            {-((high - 1) / 2) * down, down, high},
            {-((wide - 1) / 2) * across, across, wide}};
}

Window stereo_window(int disparities, int groups) {
    return {"stereo_volume",
            message("disparities={}, groups={}", disparities, groups),
            {0, 1, 1},
            {0, -1, disparities},
            groups};
}

class KernelsOfCorrelation : public OnDevice, public LaunchObserver {
protected:
    void on_launch(std::string_view kernel) override { launched_.emplace_back(kernel); }

    // Returns the names of the kernels that ran.
    std::vector<std::string> expect_call(const std::string &op, const std::string &arguments,
                                         Placing placing, const std::vector<Planes> &inputs,
                                         const std::vector<Planes> &wanted, int terms) {
        const std::string text =
            message("{}({}{})", op, arguments, placing.is_planar ? ", layout=nchw" : "");
        SCOPED_TRACE(message("{} with a margin of {}", text, placing.margin));
        std::vector<PlacedTensor> tensors;
        tensors.reserve(inputs.size() + wanted.size());
        std::vector<DLTensor> views;
        for (const Planes &input : inputs) {
            views.push_back(tensors.emplace_back(input, placing, device).view());
        }
        for (const Planes &like : wanted) {
            views.push_back(tensors.emplace_back(random.planes(f32, like), placing, device).view());
        }
        std::vector<const DLTensor *> given;
        for (const DLTensor &view : views) {
            given.push_back(&view);
        }
        launched_.clear();
        static_cast<sylvite_context *>(device)->observer = this;
        const language::BoundCall bound = language::bind_chain({"call", text}).at(0);
        invoke(*bound.op, kernels_of(*bound.op), device, std::span(given).first(inputs.size()),
               bound.arguments, std::span(given).subspan(inputs.size()));
        for (size_t i = 0; i < wanted.size(); ++i) {
            EXPECT_TRUE(are_close(tensors[inputs.size() + i].values(device), wanted[i].values,
                                  rounding(placing.type, terms)))
                << "in output " << i;
        }
        EXPECT_EQ(launched_.size(), wanted.size());
        return launched_;
    }

    // `size` is that of a feature map, as (n, c, h, w).
    void expect_window(const Window &window, Placing placing, const std::array<int, 4> &size,
                       bool takes_quads = true, bool spoils = false) {
        const auto [n, c, h, w] = size;
        const auto sweep = [](int positions, const std::array<int, 3> &offsets) {
            return Sweep{positions, 0, 1, 1, 1, offsets[0], offsets[1], offsets[2]};
        };
        const int offsets = window.rows[2] * window.columns[2];
        Planes a = random.planes(placing.type, n, c, h, w);
        Planes b = random.planes(placing.type, a);
        Planes dy = random.planes(placing.type, n, window.groups * offsets, h, w);
        if (spoils) {
            // Loads are clamped to the corners, and a corner's first and last offsets lead outside.
            a(0, 0, 0, 0) = b(0, 1, h - 1, w - 1) = NAN;
            a(0, 2, h - 1, w - 1) = b(0, c - 1, 0, 0) = INFINITY;
            dy(0, 0, 0, 0) = dy(0, offsets - 1, h - 1, w - 1) = NAN;
        }
        const double scale = window.op == "spatial_correlation" ? 1 : 1.0 * window.groups / c;
        const auto [volume, da, db] = reference::correlate(
            a, b, dy, sweep(h, window.rows), sweep(w, window.columns), window.groups, scale);
        for (const std::vector<std::string> &kernels :
             {expect_call(window.op, window.arguments, placing, {a, b}, {volume}, c),
              expect_call(window.op + "_grad", window.arguments, placing, {a, b, dy}, {da, db},
                          offsets)}) {
            EXPECT_THAT(kernels, Each(HasSubstr(takes_quads ? "_quads_" : "_general_")));
        }
    }

private:
    std::vector<std::string> launched_;
};

TEST_F(KernelsOfCorrelation, SumPlanesInQuads) {
    expect_window(flownet_window(4, 1), {true}, {2, 3, 10, 36});
    expect_window(flownet_window(20, 2), {true, 4}, {1, 2, 7, 24});
    expect_window(flownet_window(3, 1), {true, 4}, {1, 37, 2, 8});
    expect_window(flownet_window(7, 2), {true}, {1, 5, 1, 4});
    expect_window(sampler_window(2, 12, 3, 1), {true}, {1, 9, 11, 16});
    expect_window(sampler_window(1, 21, 1, 1), {true}, {1, 1, 3, 28});
    expect_window(stereo_window(20, 2), {true, 4}, {2, 10, 3, 24});
    expect_window(stereo_window(7, 1), {true}, {1, 3, 2, 12});
}

TEST_F(KernelsOfCorrelation, SumInterleavedPixelsInQuads) {
    expect_window(flownet_window(4, 1), {false}, {2, 12, 4, 8});
    expect_window(flownet_window(8, 2), {false, 4}, {1, 36, 3, 12});
    expect_window(stereo_window(11, 1), {false}, {1, 4, 2, 16});
}

TEST_F(KernelsOfCorrelation, SumHalvesInQuads) {
    for (const ElementType half : {f16, bf16}) {
        expect_window(flownet_window(4, 1), {true, 4, half}, {1, 9, 4, 12});
        expect_window(flownet_window(4, 2), {true, 0, half}, {1, 3, 5, 8});
    }
}

TEST_F(KernelsOfCorrelation, KeepNonFiniteValuesWithinTheirWindows) {
    for (const bool is_planar : {true, false}) {
        for (const Window &window :
             {flownet_window(4, 1), flownet_window(2, 1), flownet_window(2, 2)}) {
            expect_window(window, {is_planar}, {1, 4, 4, 8}, true, true);
        }
    }
    expect_window(stereo_window(6, 1), {true}, {1, 4, 2, 12}, true, true);
}

TEST_F(KernelsOfCorrelation, LeaveUnalignedViewsAndRaggedSizesToTheGeneralOnes) {
    const Window window = flownet_window(1, 1);
    expect_window(window, {true, 1}, {1, 2, 3, 8}, false);
    expect_window(window, {true}, {1, 4, 3, 7}, false);
    expect_window(window, {false, 2}, {1, 4, 3, 8}, false);
    expect_window(window, {false}, {1, 6, 3, 8}, false);
}

TEST_F(KernelsOfCorrelation, LookUpWindowsInAnyView) {
    for (const auto &[placing, radius, c] :
         {std::tuple(Placing{true}, 4, 5), std::tuple(Placing{false, 1}, 1, 18)}) {
        constexpr int kLevels = 2;
        const Planes a = random.planes(f32, 2, c, 5, 9);
        const Planes b = random.planes(f32, a);
        Planes coords = reference::tabulate(a.n, 2, a.h, a.w, [&](int, int axis, int y, int x) {
            return (axis == 0 ? x : y) + random.between(-60, 60) / 16.0;
        });
        coords(0, 0, 2, 3) = NAN;
        const int samples = kLevels * (2 * radius + 1) * (2 * radius + 1);
        const Planes dy = random.planes(f32, a.n, samples, a.h, a.w);
        const auto [volume, da, db] = reference::look_up(a, b, coords, dy, radius);
        const std::string arguments = message("radius={}, levels={}", radius, kLevels);
        expect_call("correlation_lookup", arguments, placing, {a, b, coords}, {volume}, c);
        expect_call("correlation_lookup_grad", arguments + ", wrt=a", placing, {b, coords, dy},
                    {da}, samples);
        expect_call("correlation_lookup_grad", arguments + ", wrt=b", placing, {a, coords, dy},
                    {db}, kLevels * a.h * a.w);
    }
}

} // namespace
} // namespace sylvite::test
