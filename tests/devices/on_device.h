// The tests here run on OpenCL, unless SYLVITE_TEST_DEVICE says otherwise.
#pragma once

#include "runtime/dispatch/by_name.h"
#include "tests/support/every_kernel.h"

namespace sylvite::test {

class OnDevice : public testing::Test {
protected:
    void SetUp() override { device.set_device(test_device().value_or(DLDevice{kDLOpenCL, 0})); }

    // Integers that are rounded from floats may differ by 1.
    static void expect_alike(const Tensor &got, const Tensor &wanted) {
        const ElementType type = type_of(wanted).type;
        const std::vector<double> values = values_of(wanted);
        double largest = 0;
        for (const double value : values) {
            largest = std::max(largest, std::abs(value));
        }
        const auto [absolute, relative] = rounding(type, 100);
        EXPECT_TRUE(
            are_close(values_of(got), values,
                      {is_integer(type) ? 1 : largest * absolute, is_half(type) ? relative : 0}));
    }

    Context cpu, device;
    Random random{1};
};

} // namespace sylvite::test
