#include "generators/syntax/binding.h"
#include "runtime/dispatch/by_name.h"
#include "runtime/dispatch/invoke.h"
#include "tests/support/every_kernel.h"
#include "tests/support/failing_heap.h"

namespace sylvite::test {
namespace {

std::vector<const DLTensor *> pointers_to(const std::vector<DLTensor> &tensors) {
    std::vector<const DLTensor *> pointers;
    std::ranges::for_each(tensors, [&](const DLTensor &tensor) { pointers.push_back(&tensor); });
    return pointers;
}

void expect_operator_to_survive(const std::string &text, const Tensors &inputs) {
    SCOPED_TRACE(message("{} on {}", text, type_of(inputs[0])));
    const language::BoundCall bound = language::bind_chain({"call", text}).at(0);
    const Tensors outputs = run(text, inputs);
    const std::vector<DLTensor> sources(inputs.begin(), inputs.end());
    const std::vector<DLTensor> targets(outputs.begin(), outputs.end());
    const std::vector from = pointers_to(sources);
    const std::vector to = pointers_to(targets);
    const auto call = [&](sylvite_context *context) {
        return guarded(text, [&] {
            invoke(*bound.op, kernels_of(*bound.op), context, from, bound.arguments, to);
        });
    };
    expect_to_survive_failures(call, outputs);
}

TEST(FailedAllocations, AreErrorsInEveryOperator) {
    for_every_kernel(expect_operator_to_survive);
}

TEST(FailedAllocations, AreErrorsInParallelLoops) {
    Random random(1);
    const Tensor image = noise(random, f32, {1, 120, 300, 3});
    for (const char *call : {"box_blur(radius=9)", "integral_image", "resize(scale=0.7)", "flip"}) {
        expect_operator_to_survive(call, {image});
    }
    expect_operator_to_survive("correlation(max_displacement=2, kernel_size=3)", {image, image});
}

} // namespace
} // namespace sylvite::test
