#include "tests/reference/filters.h"
#include "tests/support/against_reference.h"

namespace sylvite::test {
namespace {

using testing::ElementsAre;

int random_radius(Random &random) {
    return random.between(0, random.pick({2, 2, 12, 70}));
}

TEST(BoxBlur, MatchesPlainLoops) {
    for_seeds(150, [](Random &random) {
        const ElementType type = random.pick({u8, u8, u16, f32, f64});
        const int radius = random_radius(random);
        const std::string border = random.pick({"constant", "replicate", "reflect", "wrap"});
        const Planes x = random.images(type, 80000);
        expect_results(random, "box_blur", message("radius={}, border={}", radius, border),
                       {{type, x}}, {{type, reference::box_blur(x, radius, border)}},
                       is_integer(type) ? Tolerance{0.5} : rounding(type, 2 * radius + 1));
    });
}

TEST(AdaptiveThreshold, MatchesPlainLoopsAwayFromTies) {
    for_seeds(60, [](Random &random) {
        const ElementType type = random.pick({u8, u8, u16, f32, f64});
        const int radius = random_radius(random);
        Planes x = random.images(type, 40000);
        std::ranges::for_each(x.values, [](double &value) { value = std::abs(value); });
        const double white = white_of(type);
        Planes level;
        // Samples too near their threshold for f32 to decide are drawn again.
        for (bool tied = true; tied;) {
            tied = false;
            level = reference::sauvola_threshold(x, radius, 0.3, white);
            for (size_t i = 0; i < x.values.size(); ++i) {
                if (x.values[i] != 0 && std::abs(x.values[i] - level.values[i]) < 2e-6 * white) {
                    x.values[i] = 0;
                    tied = true;
                }
            }
        }
        const Planes y = tabulate(x, [&](auto... at) { return x(at...) > level(at...) ? 255 : 0; });
        expect_results(random, "adaptive_threshold", message("radius={}, k=0.3", radius),
                       {{type, x}}, {{u8, y}});
    });
}

TEST(Gray, MatchesPlainLoops) {
    for_seeds(80, [](Random &random) {
        const ElementType type = random.pick({u8, u16, f32, f64});
        const Planes like = random.images(type, 30000);
        const Planes x = random.planes(type, like.n, random.between(1, 4), like.h, like.w);
        expect_results(random, "gray", "", {{type, x}}, {{type, reference::gray(x)}},
                       nearest(type, 1));
    });
}

TEST(Convert, MatchesPlainLoops) {
    for_seeds(200, [](Random &random) {
        const ElementType from = random.pick({u8, i8, u16, i16, i32, i64, f32, f64});
        const ElementType to = random.pick({u8, u16, i32, f32, f64});
        const bool rescale = random.one_in(2);
        const Planes x = random.images(from, 20000);
        const Planes y = tabulate(x, [&](auto... at) {
            const double value = x(at...) * (rescale ? white_of(to) / white_of(from) : 1);
            return is_integer(to) ? std::clamp(value, to == i32 ? -0x1p31 : 0, white_of(to))
                                  : value;
        });
        expect_results(random, "convert", message("type={}, rescale={}", to, rescale), {{from, x}},
                       {{to, y}}, nearest(to, 1));
    });
}

TEST(Convert, CastsRoundToEvenSaturateAndTakeNaNToZero) {
    const Tensor x = tensor_of(f32, {1, 7}, {0.5, 1.5, 2.5, -3, NAN, HUGE_VAL, -HUGE_VAL});
    EXPECT_THAT(values_of(run("u8", {x})[0]), ElementsAre(0, 2, 2, 0, 0, 255, 0));
    EXPECT_THAT(values_of(run("i32", {x})[0]), ElementsAre(0, 2, 2, -3, 0, INT32_MAX, INT32_MIN));
}

TEST(Flow, FindsAShiftOfNoise) {
    for_seeds(24, [](Random &random) {
        const ElementType type = random.pick({u8, u16, f32});
        const int right = random.between(-3, 3);
        const int down = random.between(-3, 3);
        const int channels = random.extent(4);
        const int height = random.between(24, 80);
        const Planes a = random.planes(type, 2, channels, height, random.between(24, 150));
        const Planes b = tabulate(a, [&](int n, int c, int y, int x) {
            return reference::sample(a, n, c, y - down, x - right, "replicate");
        });
        const Planes motion = reference::tabulate(
            a.n, 2, a.h, a.w, [&](int, int c, int, int) { return c == 0 ? right : down; });
        const std::string arguments = "max_displacement=3, radius=9";
        // Beside the edge, one frame shows what the other does not.
        expect_results(random, "flow", arguments, {{type, a}, {type, b}}, {{f32, motion}}, {1});
        const std::vector<int64_t> shape{a.n, a.c, a.h, a.w};
        const Tensor inside = run(
            message("flow({}, layout=nchw) | crop(top=8, left=8, bottom=8, right=8, layout=nchw)",
                    arguments),
            {tensor_of(type, shape, a.values), tensor_of(type, shape, b.values)})[0];
        const Planes wanted = reference::tabulate(a.n, 2, a.h - 16, a.w - 16, motion);
        EXPECT_TRUE(are_close(values_of(inside), wanted.values, {0.1}));
    });
}

TEST(Flow, IsStillWhereNothingCanBeSeen) {
    Random random(1);
    for (const int side : {1, 2, 40}) {
        const Planes flat = reference::tabulate(1, 3, side, side, [](auto...) { return 90; });
        expect_results(random, "flow", "", {{u8, flat}, {u8, flat}}, {{f32, {1, 2, side, side}}});
    }
}

TEST(FlowColor, ShowsDirectionAsHueAndSpeedAsDepth) {
    const Tensor field = tensor_of(f32, {1, 5, 2}, {0, 0, 4, 0, -4, 0, 1, 0, NAN, 0});
    EXPECT_THAT(values_of(run("flow_color", {field})[0]),
                ElementsAre(255, 255, 255, 255, 0, 0, 0, 255, 255, 255, 191, 191, 0, 0, 0));
}

} // namespace
} // namespace sylvite::test
