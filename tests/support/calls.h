// Calls written as in a chain, and checks on what they give.
#pragma once

#include "tests/support/guarded_tensor.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace sylvite::test {

using enum ElementType;
using Tensors = std::vector<Tensor>;

Tensors run(const std::string &chain, const Tensors &inputs, sylvite_context *context = nullptr);
void run_into(const std::string &call, const Tensors &inputs, const Tensors &outputs,
              sylvite_context *context = nullptr);

// What SYLVITE_TEST_DEVICE names, cuda or opencl. The default context runs there.
std::optional<DLDevice> test_device();

// The levels that this CPU and this build both have. With a test device, only the widest.
std::vector<sylvite_simd> simd_levels();

struct Tolerance {
    double absolute = 0;
    double relative = 0;
};

// For a sum of `terms` values of about size 1.
Tolerance rounding(ElementType type, double terms);
// For an unrounded reference: integers must be nearest, give or take f32's error at a tie.
Tolerance nearest(ElementType type, double terms);

// NaN equals NaN.
testing::AssertionResult are_close(const std::vector<double> &got, const std::vector<double> &want,
                                   Tolerance tolerance = {});

template <typename Action>
std::string refusal_of(const Action &action) {
    try {
        action();
    } catch (const std::exception &error) {
        return error.what();
    }
    return "(it was accepted)";
}

// The reference cases and photographs, which are kept beside the checkout.
std::filesystem::path shared_data();

#define SYLVITE_NEEDS_SHARED_DATA()                                                                \
    if (!std::filesystem::exists(sylvite::test::shared_data() / "cases")) {                        \
        GTEST_SKIP() << "skipped: there is no reference data in " << sylvite::test::shared_data(); \
    }

} // namespace sylvite::test
