#include "tests/reference/rearrange.h"
#include "tests/support/against_reference.h"
#include "tests/support/counting_allocator.h"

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

// White rows come nearest to overflowing the 16-bit sums of a group of rows.
TEST(IntegralImage, CarriesWhiteRowsAcrossBands) {
    Random random(1);
    for (const int height : {126, 127, 128, 143, 1030}) {
        Planes x(1, 1, height, 83);
        std::ranges::fill(x.values, 255);
        expect_results(random, "integral_image", "", {{u8, x}},
                       {{i32, reference::integral_image(x, false)}});
    }
}

// A row's first four pixels and its last chunk of 16 elements have loops of their own.
TEST(IntegralImage, JoinsTheSpansOfARowAtEveryWidth) {
    Random random(1);
    for (int width = 1; width <= 100; ++width) {
        const Planes x = random.planes(u8, 1, random.pick({1, 1, 3, 5}), 3, width);
        expect_results(random, "integral_image", "", {{u8, x}},
                       {{i32, reference::integral_image(x, false)}});
        const Planes dy = in_sixteenths(random.planes(f32, 1, x.c, 3, width + 1));
        expect_results(random, "integral_image_grad", "", {{f32, dy}},
                       {{f32, reference::integral_image_grad(dy, false)}});
    }
}

TEST(IntegralImage, SpreadsNanAndInfinityOnlyDownAndToTheRight) {
    for_seeds(12, [](Random &random) {
        Planes x = in_sixteenths(random.planes(f32, 1, random.pick({1, 3}), 290, 75));
        // The plain loops subtract, so they are given only the finite values.
        Planes sums = reference::integral_image(x, false);
        for (const double value : {HUGE_VAL, random.pick<double>({NAN, -HUGE_VAL})}) {
            const int row = random.between(0, x.h - 1);
            const int column = random.between(0, x.w - 1);
            x(0, 0, row, column) += value;
            for (int i = row + 1; i < sums.h; ++i) {
                for (int j = column + 1; j < sums.w; ++j) {
                    sums(0, 0, i, j) += value;
                }
            }
        }
        expect_results(random, "integral_image", "", {{f32, x}}, {{f32, sums}});
    });
}

TEST(IntegralImage, ScratchIsSmallBesideATallImage) {
    for (const int64_t batch : {1, 2, 16}) {
        CountingContext counting(1);
        run("integral_image", {zeros(u8, {batch, 4000, 300, 1})}, counting.context);
        EXPECT_LT(counting.peak_bytes, 100 * 300 * sizeof(int32_t)) << batch;
    }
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
