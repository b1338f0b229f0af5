// A pipeline gives the same bits whether or not the passes have run.
#include "apps/pipelines/libraries.h"
#include "apps/pipelines/loaded_pipeline.h"
#include "generators/graph/passes/passes.h"
#include "tests/support/calls.h"

namespace sylvite::test {
namespace {

// The bytes of each output, from the gradient if the pipeline has one.
std::vector<std::string> results_of(const aot::Pipeline &pipeline, const Tensors &inputs) {
    const TemporaryFolder folder;
    write_shared_library({pipeline, "test", aot::machines_for("host")}, folder.path() / "test.so");
    const LoadedPipeline loaded(folder.path() / "test.so",
                                pipeline.gradient ? "test_grad" : "test");
    const Tensors outputs = loaded.allocate_outputs(inputs);
    loaded.run(nullptr, inputs, {}, outputs);
    std::vector<std::string> results;
    for (const Tensor &output : outputs) {
        results.emplace_back(output.data<char>(), output.bytes());
    }
    return results;
}

// Composite operators have no kernels of their own, so both sides have them expanded.
void expect_same_bits(const std::string &text, const Tensors &inputs, bool with_gradient = false) {
    const aot::Pipeline passed({"test.syl", text}, with_gradient);
    aot::Pipeline plain = passed;
    plain.forward = expand_subgraphs(plain.built_forward);
    ASSERT_LT(passed.forward.nodes.size(), plain.forward.nodes.size());
    if (plain.built_gradient) {
        plain.gradient = expand_subgraphs(*plain.built_gradient);
    }
    EXPECT_EQ(results_of(passed, inputs), results_of(plain, inputs)) << text;
}

Tensor ramp(const std::vector<int64_t> &shape) {
    const Tensor tensor = zeros(f32, shape);
    for (size_t i = 0; i < tensor.size(); ++i) {
        tensor.data<float>()[i] = static_cast<float>(i * 37 % 101) / 7;
    }
    return tensor;
}

class Folding : public testing::TestWithParam<const char *> {};

TEST_P(Folding, GivesTheBitsThatTheKernelWould) {
    // The lists pair off every two of these. A list is folded whole or not at all, so there is none
    // that would give NaN in most operations.
    const std::vector<std::string> values{"0",     "-0.0",  "0.1",   "-2.5",     "3.5",
                                          "255.5", "70000", "-3e10", "16777217", "1e30"};
    std::vector<std::string> firsts;
    std::vector<std::string> seconds;
    for (const std::string &first : values) {
        firsts.insert(firsts.end(), values.size(), first);
        seconds.insert(seconds.end(), values.begin(), values.end());
    }
    const std::string text = message(
        "input x: f32[n]\na = {0}([{1}])\nb = {0}([{2}])\nk = {0}(0.1)\nnan = [0 / 0]\n"
        "lists = concat(a + b, a - b, a * b, a / (abs(b) + 3), -a, min(a, b), max(a, b))\n"
        "picks = concat(a < b, a <= b, a == b, a != b, u8(a), u16(a), i32(a), select(a, b, k))\n"
        "edges = concat([1] / (k * 0), [1] / -(k * 0), k * nan, u8(k * nan), k < nan, "
        "select({0}(nan), k, 2), i32(k * [inf]), f32(k / [3]), f32([1e-30]) * 1e-10)\n"
        "inexact = concat(exp(k * [7]), log(k + [2]), sqrt(k + [2]), x ** (k * 0 + 3), (k + 2) ** "
        "x)\n"
        "output y = concat(lists, picks)\noutput z = concat(edges, inexact)",
        GetParam(), join(firsts), join(seconds));
    expect_same_bits(text, {ramp({50})});
}

INSTANTIATE_TEST_SUITE_P(Passes, Folding, testing::Values("f32", "f64", "u8"));

TEST(Passes, MergingAndRemovingChangeNoResult) {
    expect_same_bits(
        "input x: f32[h, w, 3]\nparam p: f32 = 3\nunused = sobel(x)\n"
        "output a = open(x * p) - erode(x * p)\noutput b = open(x * p) - erode(x * p)\n"
        "output c = f32(2) * 3",
        {ramp({9, 70, 3})});
}

TEST(Passes, ChangeNoGradient) {
    const Tensor x = ramp({9, 70});
    expect_same_bits("input x: f32[h, w]\ninput z: f32[h, w]\n"
                     "output y = max(x, z[::-1]) * (f32(1) + 2) + sqrt(x) * sqrt(x) + z ** [2]",
                     {x, x, x}, true);
}

} // namespace
} // namespace sylvite::test
