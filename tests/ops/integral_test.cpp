#include "tests/reference/rearrange.h"
#include "tests/support/against_reference.h"

namespace sylvite::test {
namespace {

// Sixteenths add up exactly, so that any order of summing must give the same result.
Planes in_sixteenths(Planes planes) {
    std::ranges::for_each(planes.values,
                          [](double &value) { value = std::round(16 * value) / 16; });
    return planes;
}

TEST(IntegralImage, MatchesPlainLoops) {
    struct Types {
        ElementType from, to;
        bool squared;
    };
    for_seeds(200, [](Random &random) {
        const auto [from, to, squared] = random.pick<Types>({{u8, i32, false},
                                                             {u8, i32, false},
                                                             {u8, i64, true},
                                                             {u8, f64, false},
                                                             {u16, i64, false},
                                                             {u16, i64, true},
                                                             {u16, f64, true},
                                                             {f32, f32, false},
                                                             {f32, f32, false},
                                                             {f32, f64, true},
                                                             {f64, f64, false}});
        const Planes x = in_sixteenths(random.images(from));
        expect_results(random, "integral_image", message("type={}, squared={}", to, squared),
                       {{from, x}}, {{to, reference::integral_image(x, squared)}});
    });
}

TEST(IntegralImage, RoundsAlikeOnAnyNumberOfThreads) {
    Random random(1);
    const Planes x = random.planes(f32, 1, 1, 700, 300);
    expect_results(random, "integral_image", "", {{f32, x}},
                   {{f32, reference::integral_image(x, false)}}, rounding(f32, 700 * 300 * 16));
}

TEST(IntegralImageGrad, MatchesPlainLoops) {
    for_seeds(120, [](Random &random) {
        const ElementType type = random.pick({f32, f64});
        const bool caffe2 = random.one_in(3);
        const Planes x = random.images(type);
        const Planes dy = in_sixteenths(random.planes(type, x.n, x.c, x.h + 1, x.w + 1));
        expect_results(random, "integral_image_grad", caffe2 ? "compat=caffe2" : "", {{type, dy}},
                       {{type, reference::integral_image_grad(dy, caffe2)}});
    });
}

TEST(IntegralImageGrad, MatchesFiniteDifferences) {
    Random random(1);
    expect_true_gradient(random, "integral_image", "integral_image_grad",
                         {random_f64(random, {4, 5, 2})}, false);
}

} // namespace
} // namespace sylvite::test
