// Results from outside implementations, and real photographs.
#include "apps/imageio/input_file.h"
#include "runtime/dispatch/by_name.h"
#include "tests/support/shared_cases.h"

namespace sylvite::test {
namespace {

TEST(SharedCases, AllPassAtEachLevel) {
    SYLVITE_NEEDS_SHARED_DATA();
    for (const sylvite_simd level : simd_levels()) {
        const Context context;
        context.set_simd(level);
        context.set_device(test_device().value_or(kHost));
        expect_shared_cases_pass([&](const SharedCase &given) {
            return run(message("{}({})", given.op, given.arguments), given.inputs, context);
        });
    }
}

Tensor picture(const char *name) {
    return io::InputFile(shared_data() / "images" / name).read_all();
}

TEST(Photographs, ThresholdedPageHasTextOnWhiteFromEdgeToEdge) {
    SYLVITE_NEEDS_SHARED_DATA();
    const Tensor page = run("gray | adaptive_threshold", {picture("photos/page.png")})[0];
    const std::vector<int64_t> &shape = page.shape();
    const std::string stripes = message("f32 | avg_pool(kernel=[{}, {}])", shape[0], shape[1] / 6);
    EXPECT_THAT(values_of(run(stripes, {page})[0]),
                testing::Each(testing::AllOf(testing::Gt(0.75 * 255), testing::Lt(0.97 * 255))));
}

TEST(Photographs, FlowOnRubberWhaleIsNearTheTruth) {
    SYLVITE_NEEDS_SHARED_DATA();
    const std::vector<double> found =
        values_of(run("flow", {picture("flow/rubberwhale_frame10.png"),
                               picture("flow/rubberwhale_frame11.png")})[0]);
    const std::vector<double> truth = values_of(picture("flow/rubberwhale_flow10.flo"));
    double error = 0;
    int known = 0;
    for (size_t i = 0; i < truth.size(); i += 2) {
        if (std::hypot(truth[i], truth[i + 1]) < 1e9) {
            error += std::hypot(found.at(i) - truth[i], found.at(i + 1) - truth[i + 1]);
            ++known;
        }
    }
    std::cout << "mean end-point error: " << error / known << " px\n";
    EXPECT_LT(error / known, 0.2);
}

} // namespace
} // namespace sylvite::test
