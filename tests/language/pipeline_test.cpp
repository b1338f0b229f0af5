#include "generators/fusion/chunks.h"
#include "generators/fusion/groups.h"
#include "generators/graph/gradient.h"
#include "generators/syntax/elaborate.h"
#include "tests/support/calls.h"

namespace sylvite::test {
namespace {

using testing::HasSubstr;

language::Graph graph_of(const std::string &lines) {
    return language::elaborate({"p.syl", "input x: f32[h, w, 3]\n" + lines});
}

std::string error_in(const std::string &lines) {
    return refusal_of([&] { graph_of(lines); });
}

TEST(Pipeline, AnErrorHasAPlaceACaretAndASuggestion) {
    EXPECT_EQ(error_in("blurred = x\noutput y = x - blured"),
              "p.syl:3:16: error: nothing called blured comes before this; did you mean blurred?\n"
              "  output y = x - blured\n"
              "                 ^~~~~~");
}

TEST(Pipeline, ErrorsNameTheirCause) {
    for (const auto &[lines, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "needs a line such as output"},
             {"output y = gausian_blur(x, sigma=1)", "did you mean gaussian_blur?"},
             {"output y = clmap(x, 0, 1)", "did you mean clamp?"},
             {"output y = gaussian_blur(x, 1.5)", "sigma is not given"},
             {"output y = sobel(x, 1.5)", "other arguments are written NAME=VALUE"},
             {"output y = x + x[..., 0]", "do not fit together"},
             {"output y = x * [1, 2]", "3 meets 2"},
             {"output y = x * [[1, 2], [3]]", "lists of equal length"},
             {"output y = x[..., 3]", "the index 3 is outside axis 2"},
             {"output y = x[..., 2:1]", "leaves nothing"},
             {"output y = x[::0]", "the step is 0"},
             {"output y = x[0, 0, 0, 0]", "has 3 axes, but the index has 4"},
             {"output y = x[None, None]", "limit of 4 axes"},
             {"output y = transpose(x, axes=[0, 0, 1])", "each axis"},
             {"output y = pow(x)", "pow takes 2 values, but got 1"},
             {"output y = correlation_grad(x, x, x[..., :1], max_displacement=0)",
              "gives 2 results"},
             {"output y, z = x", "gives 1 result, but has 2 names"},
             {"output y = x\noutput y = x", "y is declared twice"},
             {"input z: f23[h]", "did you mean f32?"},
             {"input z: u8[k / 2]", "names that earlier axes have"},
             {"param p: u8 = 300", "a number that u8 holds"},
             {"param r: i32 = 2\noutput y = box_blur(x, radius=r)", "radius must be a literal"},
             {"param s: f32 = 2\noutput y = gaussian_blur(x, sigma=s)", "radius must be given"},
             {"output y = avg_pool(u8(x), kernel=2)", "its type must be f32, f64, f16 or bf16"}}) {
        EXPECT_THAT(error_in(lines), HasSubstr(cause)) << lines;
    }
}

TEST(Pipeline, RefusesPastItsLimitOnOperations) {
    std::string lines;
    for (int i = 0; i < 50000; ++i) {
        lines += "x = sqrt(x)\n";
    }
    EXPECT_THAT(error_in(lines), HasSubstr("limit of 4096 operations"));
}

TEST(Pipeline, AnOperatorWithNoGradientIsNamed) {
    const auto error_in_gradient = [](const std::string &lines) {
        const language::Source source("p.syl", "input x: f32[h, w, 3]\n" + lines);
        return refusal_of([&] { gradient_of(elaborate(source), source); });
    };
    EXPECT_THAT(error_in_gradient("output y = x * adaptive_threshold(x)"),
                HasSubstr("2:16: error: adaptive_threshold has no gradient"));
    EXPECT_THAT(error_in_gradient("output y = flow(x, x) * 2"), HasSubstr("flow has no gradient"));
    EXPECT_THAT(error_in_gradient("output y = f32(u8(x))"), HasSubstr("u8 has no gradient"));
    EXPECT_THAT(error_in_gradient("output y = x > 0"), HasSubstr("needs an output of f32 or f64"));
}

TEST(Fusion, StoresOnlyWhatItMust) {
    const auto kernels = [](const std::string &lines) {
        return fusion::fuse(graph_of(lines)).groups.size();
    };
    EXPECT_EQ(
        kernels(
            "b = x | gaussian_blur(sigma=1) | sobel\noutput y = u8(b * x + box_blur(b, radius=2))"),
        1);
    EXPECT_EQ(kernels("output y = sqrt(x) | resize(size=9) | sobel | transpose(axes=[2, 0, 1])"),
              1);
    EXPECT_EQ(kernels("output y = x | sobel | resize(size=9)"), 2);
    EXPECT_EQ(kernels("output y = integral_image(x * 2) + 1"), 3);
}

TEST(Fusion, KnowsHowFarALocalPipelineReads) {
    EXPECT_EQ(fusion::halo_of(graph_of("output y = x | box_blur(radius=4) | gray | sobel")), 5);
    EXPECT_EQ(fusion::halo_of(graph_of("output y = x * [1, 2, 3]")), 0);
    for (const std::string call :
         {"integral_image", "resize(scale=1)", "box_blur(radius=1, border=wrap)"}) {
        EXPECT_EQ(fusion::halo_of(graph_of("output y = x | " + call)), std::nullopt) << call;
    }
}

// The symbols' storage moves at some counts of them, and tracing reversed channels adds to it.
TEST(Fusion, FindsChunksWithAnyNumberOfSymbols) {
    for (int extra = 0; extra < 200; ++extra) {
        const language::Graph graph = language::elaborate(
            {"p.syl", "input x: f32[h, w, c]\noutput y = box_blur(x[:, ::-1, ::-1], radius=2)"});
        for (int i = 0; i < extra; ++i) {
            graph.symbols->intern({Formula::Kind::constant, 1000 + i, 0});
        }
        const int64_t height = graph[0].type.extents[0].symbol()->index;
        EXPECT_EQ(fusion::chunk_overlaps(graph), (std::map<int64_t, int64_t>{{height, 2}}));
    }
}

} // namespace
} // namespace sylvite::test
