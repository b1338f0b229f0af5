#include "tests/reference/correlation.h"
#include "tests/support/against_reference.h"

namespace sylvite::test {
namespace {

using reference::Sweep;

struct Case {
    int reach, step = 1, pad = reach, kernel = 1, stride = 1;
    std::string_view compat = "none";
};

void expect_plain_loops(Random &random, ElementType type, const Planes &a, const Case &given) {
    const auto &[reach, step, pad, kernel, stride, compat] = given;
    const Planes b = random.planes(type, a);
    const Sweep rows = reference::flownet_sweep(a.h, kernel, reach, stride, step, pad, compat);
    const Sweep columns = reference::flownet_sweep(a.w, kernel, reach, stride, step, pad, compat);
    const int offsets = rows.offsets * columns.offsets;
    const Planes dy = random.planes(type, a.n, offsets, rows.positions, columns.positions);
    const auto [volume, da, db] =
        reference::correlate(a, b, dy, rows, columns, 1, 1.0 / (kernel * kernel * a.c));
    const std::string arguments =
        message("kernel_size={}, max_displacement={}, stride_1={}, stride_2={}, pad={}, compat={}",
                kernel, reach, stride, step, pad, compat);
    expect_results(random, "correlation", arguments, {{type, a}, {type, b}}, {{type, volume}},
                   rounding(type, 1));
    expect_results(random, "correlation_grad", arguments, {{type, a}, {type, b}, {type, dy}},
                   {{type, da}, {type, db}}, rounding(type, offsets));
}

TEST(Correlation, MatchesPlainLoopsForwardAndBackward) {
    for_seeds(200, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f32, f32, f64, f64, f16, bf16});
        const int kernel = random.pick({1, 1, 1, 3, 5});
        const int stride = random.pick({1, 1, 1, 2, 3});
        const int step = random.pick({1, 1, 2, 2, 3, 19});
        const int radius = random.one_in(10) ? 17 : random.between(0, 5);
        const int reach = radius * step + random.between(0, step - 1);
        const int pad = std::max(reach + random.pick({0, 0, -2, -1, 1, 3}), 0);
        const std::string_view compat =
            random.pick<std::string_view>({"none", "none", "tfa_cpu", "flownet2"});
        const int lost = std::max(2 * (reach - pad) + kernel - 1, 0);
        const bool deep = kernel == 1 && radius < 5 && random.one_in(3);
        const int n = random.extent(2);
        const int c = random.extent(deep ? 140 : 5);
        const int h = lost + random.extent(radius > 5 ? 4 : 14);
        const int w = lost + random.extent(deep || radius > 5 ? 40 : 150);
        expect_plain_loops(random, type, random.planes(type, n, c, h, w),
                           {reach, step, pad, kernel, stride, compat});
    });
}

// These have several passes, blocks of channels, strips and tiles, and a part of each at the end.
TEST(Correlation, MatchesPlainLoopsAtTheSettingsOfNetworks) {
    for_seeds(36, [](Random &random) {
        const Case settings =
            random.pick({Case{4}, Case{4}, Case{3}, Case{1}, Case{20, 2}, Case{7}});
        const bool is_deep = random.one_in(2);
        const int most_pixels =
            (is_deep ? 12 : 120) * 1000 / (settings.reach * settings.reach + 16);
        const int c = is_deep ? random.between(97, 300) : random.between(15, 60);
        const int h = random.between(1, is_deep ? 12 : 70);
        const int w = std::clamp(most_pixels / h, 1, random.between(1, 140));
        expect_plain_loops(random, f32, random.planes(f32, random.extent(2), c, h, w), settings);
    });
}

TEST(Correlation, GradientMatchesFiniteDifferences) {
    Random random(1);
    for (const std::string arguments :
         {"(max_displacement=2, pad=2)",
          "(kernel_size=3, max_displacement=2, stride_1=2, stride_2=2, pad=3)",
          "(max_displacement=1, stride_1=2, pad=1, compat=tfa_cpu)"}) {
        expect_true_gradient(random, "correlation" + arguments, "correlation_grad" + arguments,
                             {random_f64(random, {5, 6, 2}), random_f64(random, {5, 6, 2})}, true);
    }
}

} // namespace
} // namespace sylvite::test
