#include "tests/reference/rearrange.h"
#include "tests/support/against_reference.h"

namespace sylvite::test {
namespace {

using reference::Margins;

ElementType any_size(Random &random) {
    return random.pick({u8, i8, i16, f32, f32, i32, f64, i64});
}

TEST(Batch, BothDirectionsMatchPlainLoops) {
    for_seeds(250, [](Random &random) {
        const ElementType type = any_size(random);
        const int bh = random.extent(4);
        const int bw = random.pick({1, 2, 2, 3, 4, 5});
        const Planes like = random.images(type, 100000 / (bh * bw));
        const Planes x = random.planes(type, like.n * bh * bw, like.c, like.h, like.w);
        Margins margins{};
        for (int side = 0; side < 4; ++side) {
            const int size = side < 2 ? x.h * bh : x.w * bw;
            margins[side] = random.one_in(2) ? 0 : random.between(0, std::min(size / 2, 7));
        }
        const Planes y = reference::batch_to_space(x, bh, bw, margins);
        expect_results(random, "batch_to_space",
                       message("block=[{}, {}], crops=[{}]", bh, bw, join(margins)), {{type, x}},
                       {{type, y}});
        expect_results(random, "space_to_batch",
                       message("block=[{}, {}], pads=[{}]", bh, bw, join(margins)), {{type, y}},
                       {{type, reference::space_to_batch(y, bh, bw, margins)}});
    });
}

TEST(PadSame, MatchesPlainLoopsAndItsGradientCrops) {
    for_seeds(150, [](Random &random) {
        const ElementType type = any_size(random);
        const int kh = random.extent(6);
        const int kw = random.extent(40);
        const int value = random.between(0, 100);
        const Planes x = random.images(type);
        const Planes y = reference::pad(x, {(kh - 1) / 2, kh / 2, (kw - 1) / 2, kw / 2}, value);
        const std::string kernel = message("kernel=[{}, {}]", kh, kw);
        expect_results(random, "pad_same", message("{}, value={}", kernel, value), {{type, x}},
                       {{type, y}});
        expect_results(random, "pad_same_grad", kernel, {{type, y}}, {{type, x}});
    });
}

// Rows of 512 elements and more are dealt between streams, which an odd count leaves unequal.
TEST(PadSame, CopiesEveryRowOfItsStreams) {
    for_seeds(24, [](Random &random) {
        Planes x = random.planes(f32, random.extent(3), random.pick({1, 3}), random.extent(70),
                                 random.between(505, 530));
        random.spoil(x);
        expect_results(random, "pad_same", "kernel=[3, 4], value=5", {{f32, x}},
                       {{f32, reference::pad(x, {1, 1, 1, 2}, 5)}});
    });
}

Operand random_regions(Random &random, const Planes &x) {
    Planes regions(1, 1, x.n, 6);
    for (int n = 0; n < x.n; ++n) {
        int entry = 0;
        for (const int size : {x.c, x.h, x.w}) {
            const int first = regions(0, 0, n, entry++) = random.between(1, size);
            regions(0, 0, n, entry++) = random.one_in(15) ? -4 : random.between(first, size);
        }
    }
    return {random.pick({i32, i64, f32, f64}), regions, true};
}

TEST(ScaleSubRegion, MatchesPlainLoopsForwardAndBackward) {
    for_seeds(150, [](Random &random) {
        const ElementType type = random.pick({u8, u16, f32, f32, f64});
        const double value = random.pick({0.0, 0.5, 2.5, -1.0});
        const std::string arguments = message("value={}", value);
        const Planes x = random.images(type);
        const Operand regions = random_regions(random, x);
        Planes y = reference::scale_sub_region(x, regions.planes, value);
        for (double &sample : y.values) {
            sample =
                is_integer(type) ? std::clamp(std::nearbyint(sample), 0.0, white_of(type)) : sample;
        }
        expect_results(random, "scale_sub_region", arguments, {{type, x}, regions}, {{type, y}},
                       rounding(type, 1));
        if (!is_integer(type)) {
            const Planes into = random.planes(type, x);
            const Planes sum = tabulate(x, [&](auto... at) { return y(at...) + into(at...); });
            expect_results(random, "scale_sub_region_grad", arguments,
                           {{type, x}, regions, {type, into}}, {{type, sum}}, rounding(type, 1));
        }
    });
}

// From 16 rows, or 16 small planes, the test against the box is read from a table.
TEST(ScaleSubRegion, KeepsNanAndInfinityWithAndWithoutItsTable) {
    for_seeds(40, [](Random &random) {
        Planes x = random.planes(f32, random.extent(3), random.pick({1, 3, 15, 16, 17}),
                                 random.pick({15, 16, 17}), random.pick({7, 33, 140}));
        random.spoil(x);
        const Operand regions = random_regions(random, x);
        expect_results(random, "scale_sub_region", "value=-2", {{f32, x}, regions},
                       {{f32, reference::scale_sub_region(x, regions.planes, -2)}});
    });
}

TEST(ScaleSubRegionGrad, AddsInPlace) {
    for (const int64_t width : {1, 19, 100}) {
        const Tensor dy = tensor_of(f32, {1, width}, std::vector<double>(width, 1));
        const Tensor into = tensor_of(f32, {1, width}, std::vector<double>(width, 10));
        const Tensor regions = tensor_of(i32, {1, 6}, {1, 1, 1, 1, 1, 1.0 * width});
        run_into("scale_sub_region_grad(value=3)", {dy, regions, into}, {into});
        EXPECT_THAT(values_of(into), testing::Each(13));
    }
}

TEST(Rearrange, GradientsMatchFiniteDifferences) {
    Random random(1);
    const Tensor x = random_f64(random, {4, 2, 3, 2});
    expect_true_gradient(random, "pad_same(kernel=[2, 3])", "pad_same_grad(kernel=[2, 3])", {x},
                         false);
    expect_true_gradient(random, "batch_to_space(block=2, crops=[1, 0, 2, 1])",
                         "space_to_batch(block=2, pads=[1, 0, 2, 1])", {x}, false);
    expect_true_gradient(random, "space_to_batch(block=2, pads=[1, 1, 0, 1])",
                         "batch_to_space(block=2, crops=[1, 1, 0, 1])", {x}, false);
    expect_true_gradient(
        random, "scale_sub_region(value=3)", "scale_sub_region_grad(value=3)",
        {random_f64(random, {3, 4, 2}), tensor_of(i32, {1, 6}, {2, 2, 1, 2, 2, 4})}, false);
}

} // namespace
} // namespace sylvite::test
