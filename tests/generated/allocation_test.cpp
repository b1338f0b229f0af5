#include "filtered_sums.h"
#include "tests/support/every_kernel.h"
#include "tests/support/failing_heap.h"

namespace sylvite::test {
namespace {

TEST(FailedAllocations, AreErrorsInAPipelineAndItsGradient) {
    Random random(1);
    // Its stride makes the pipeline copy it.
    const Tensor image = noise(random, f32, {300, 1800}).as_strided({300, 900}, {1800, 2});
    const Tensors results{zeros(f32, {40, 50}), zeros(f32, image.shape())};
    const DLTensor x = image;
    DLTensor y = results[0];
    DLTensor dx = results[1];
    expect_to_survive_failures(
        [&](sylvite_context *context) { return filtered_sums(context, &x, &y); }, {results[0]});
    expect_to_survive_failures(
        [&](sylvite_context *context) { return filtered_sums_grad(context, &x, &y, &dx); },
        {results[1]});
}

} // namespace
} // namespace sylvite::test
