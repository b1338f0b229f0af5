#include "runtime/core/context.h"
#include "tests/support/calls.h"

#include "sylvite/context.hpp"

namespace sylvite::test {
namespace {

class LastLaunch : public LaunchObserver {
public:
    void on_launch(std::string_view kernel) override { name = kernel; }

    std::string name;
};

std::string kernel_for(const std::string &call, const Tensor &input, const Tensor &output) {
    LastLaunch last;
    const Context owner;
    sylvite_context *context = owner;
    context->observer = &last;
    run_into(call, {input}, {output}, context);
    return last.name;
}

Tensor pixels() {
    return zeros(u8, {8, 10, 3});
}

TEST(Views, TakeTheKernelsOfDensePixels) {
    const Tensor padded = zeros(u8, {8, 10, 4}).as_strided({8, 10, 3}, {40, 4, 1});
    const Tensor planes = pixels().as_strided({8, 10, 3}, {10, 1, 80});
    for (const std::string call :
         {"bilateral(radius=1, sigma_color=20)", "warp_affine(matrix=[[1, 0.1, 0], [0, 1, 0]])"}) {
        const std::string dense = kernel_for(call, pixels(), pixels());
        for (const Tensor &view : {padded, planes}) {
            EXPECT_EQ(kernel_for(call, view, pixels()), dense) << call;
            EXPECT_EQ(kernel_for(call, pixels(), view), dense) << call;
        }
    }
}

} // namespace
} // namespace sylvite::test
