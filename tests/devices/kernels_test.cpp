// Each kernel once, at a size that a checker of races and addresses gets through.
#include "clean_page.h"
#include "corners.h"
#include "five_families.h"
#include "frame_to_tensor.h"
#include "tests/devices/on_device.h"
#include "unsharp.h"

namespace sylvite::test {
namespace {

class Kernels : public OnDevice {
protected:
    // call(context, tensors) is given the inputs, and then outputs like `blanks`.
    template <typename Call>
    void expect_same_on_device(const Tensors &inputs, const Tensors &blanks, const Call &call) {
        const auto results_with = [&](const Context &context) {
            Tensors held;
            for (const Tensors &tensors : {inputs, blanks}) {
                std::ranges::transform(tensors, std::back_inserter(held), [&](const Tensor &given) {
                    return given.to_device(context);
                });
            }
            std::vector<DLTensor> tensors(held.begin(), held.end());
            check(call(context, tensors.data()));
            Tensors results;
            for (const Tensor &output : std::span(held).subspan(inputs.size())) {
                results.push_back(output.to_host(context));
            }
            return results;
        };
        const Tensors wanted = results_with(cpu);
        const Tensors got = results_with(device);
        for (size_t i = 0; i < got.size(); ++i) {
            SCOPED_TRACE(message("output {}", i));
            expect_alike(got[i], wanted[i]);
        }
    }
};

TEST_F(Kernels, OfEveryOperatorMatchTheCpu) {
    const bool is_cuda = sylvite_context_device(device).device_type == kDLCUDA;
    const GpuApi gpu = is_cuda ? GpuApi::cuda : GpuApi::opencl;
    LaunchLog log;
    log.watch(device);
    const auto compare = [&](const std::string &call, Tensors inputs) {
        // The flow between unrelated frames is ill-conditioned, and would magnify any rounding.
        if (call.starts_with("flow(")) {
            inputs[1] = inputs[0];
        }
        SCOPED_TRACE(message("{} on {}", call, type_of(inputs[0])));
        const Tensors wanted = run(call, inputs, cpu);
        Tensors got;
        ASSERT_NO_THROW(got = run(call, inputs, device));
        for (size_t i = 0; i < got.size(); ++i) {
            expect_alike(got[i], wanted[i]);
        }
    };
    for_every_kernel(compare, gpu);
    EXPECT_THAT(log.missed(gpu), testing::IsEmpty());
}

// Its byte stages then have odd sizes, and lie beside wider ones in shared memory.
TEST_F(Kernels, OfDisparityStayWithinSharedMemoryOnATinyImage) {
    const Tensors views{noise(random, u8, {7, 11}), noise(random, u8, {7, 11})};
    const std::string call = "disparity(max_disparity=1)";
    expect_alike(run(call, views, device)[0], run(call, views, cpu)[0]);
}

TEST_F(Kernels, OfThePictureExamplesMatchTheCpu) {
    const Tensor picture = noise(random, u8, {37, 70, 3});
    const Tensor grey = zeros(u8, {37, 70, 1});
    expect_same_on_device({picture}, {picture}, [](sylvite_context *context, DLTensor *t) {
        return unsharp(context, t, 1.5F, t + 1);
    });
    expect_same_on_device({picture}, {zeros(f32, grey.shape()), grey},
                          [](sylvite_context *context, DLTensor *t) {
                              return corners(context, t, 1e-4F, t + 1, t + 2);
                          });
    expect_same_on_device({picture}, {grey, grey}, [](sylvite_context *context, DLTensor *t) {
        return clean_page(context, t, 0.2F, t + 1, t + 2);
    });
}

TEST_F(Kernels, OfTheVideoExampleMatchTheCpu) {
    // Grey, at the result's own height, so that no byte on the way is near a tie.
    const Tensor chroma = tensor_of(u8, {320, 3, 2}, std::vector<double>(1920, 128));
    expect_same_on_device({noise(random, u8, {640, 6}), chroma}, {zeros(f32, {1, 3, 640, 640})},
                          [](sylvite_context *context, DLTensor *t) {
                              return frame_to_tensor(context, t, t + 1, t + 2);
                          });
}

TEST_F(Kernels, OfTheFiveFamiliesAndTheirGradientMatchTheCpu) {
    const Tensor a = noise(random, f32, {1, 6, 10, 4});
    const Tensor totals = noise(random, f32, {1, 6, 10, 9});
    const Tensor regions = tensor_of(
        i32, {4, 6}, {1, 9, 1, 2, 2, 4, 2, 3, 1, 3, 1, 5, 1, 1, 1, 1, 1, 1, 5, 4, 0, 0, 0, 99});
    Tensors inputs{a, noise(random, f32, a.shape()), regions};
    expect_same_on_device(inputs, {totals}, [](sylvite_context *context, DLTensor *t) {
        return five_families(context, t, t + 1, t + 2, 0.5F, t + 3);
    });
    inputs.push_back(totals);
    expect_same_on_device(inputs, {a, a}, [](sylvite_context *context, DLTensor *t) {
        return five_families_grad(context, t, t + 1, t + 2, 0.5F, t + 3, t + 4, t + 5);
    });
}

} // namespace
} // namespace sylvite::test
