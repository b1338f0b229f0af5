#include "runtime/catalogue/description/image_type.h"
#include "tests/reference/correlation_lookup.h"
#include "tests/reference/stereo_lookup.h"
#include "tests/support/against_reference.h"

namespace sylvite::test {
namespace {

using reference::Sweep;

void expect_core_results(Random &random, const std::string &op, const std::string &arguments,
                         const Planes &a, ElementType type, const Sweep &rows, const Sweep &columns,
                         int groups, bool averages) {
    const int offsets = rows.offsets * columns.offsets;
    const int taps = rows.taps * columns.taps;
    const int products = taps * a.c / groups;
    const Planes b = random.planes(type, a);
    const Planes dy = random.planes(type, a.n, groups * offsets, rows.positions, columns.positions);
    const auto [volume, da, db] =
        reference::correlate(a, b, dy, rows, columns, groups, averages ? 1.0 / products : 1);
    expect_results(random, op, arguments, {{type, a}, {type, b}}, {{type, volume}},
                   rounding(type, averages ? 1 : products));
    expect_results(random, op + "_grad", arguments, {{type, a}, {type, b}, {type, dy}},
                   {{type, da}, {type, db}}, rounding(type, offsets * taps));
}

TEST(SpatialCorrelation, MatchesPlainLoopsForwardAndBackward) {
    for_seeds(80, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f32, f32, f64, f64, f16, bf16});
        const auto sweep = [&](int &size) {
            const int patch = random.extent(10);
            const int step = random.pick({1, 1, 2, 3, 20});
            Sweep s{0,
                    -random.between(0, 3),
                    random.pick({1, 1, 2, 3}),
                    random.pick({1, 1, 2, 3}),
                    random.extent(3),
                    -((patch - 1) / 2) * step,
                    step,
                    patch};
            const int span = (s.taps - 1) * s.tap_step + 1;
            size = std::max(size, span + 2 * s.origin);
            s.positions = (size - 2 * s.origin - span) / s.stride + 1;
            return s;
        };
        int h = random.extent(12);
        int w = random.extent(70);
        const Sweep rows = sweep(h);
        const Sweep columns = sweep(w);
        const auto pair = [&](int Sweep::*field) {
            return message("[{}, {}]", std::abs(rows.*field), std::abs(columns.*field));
        };
        const std::string arguments = message(
            "kernel_size={}, patch_size={}, stride={}, padding={}, dilation={}, dilation_patch={}",
            pair(&Sweep::taps), pair(&Sweep::offsets), pair(&Sweep::stride), pair(&Sweep::origin),
            pair(&Sweep::tap_step), pair(&Sweep::offset_step));
        const int n = random.extent(2);
        const Planes a = random.planes(type, n, random.extent(6), h, w);
        expect_core_results(random, "spatial_correlation", arguments, a, type, rows, columns, 1,
                            false);
    });
}

TEST(StereoVolume, MatchesPlainLoopsForwardAndBackward) {
    for_seeds(54, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f32, f32, f64, f64, f16, bf16});
        const int groups = random.extent(5);
        const int disparities = random.extent(50);
        const int n = random.extent(2);
        const int c = groups * random.extent(20);
        const int h = random.extent(8);
        const Planes a = random.planes(type, n, c, h, random.extent(70));
        expect_core_results(
            random, "stereo_volume", message("disparities={}, groups={}", disparities, groups), a,
            type, {a.h, 0, 1, 1, 1, 0, 1, 1}, {a.w, 0, 1, 1, 1, 0, -1, disparities}, groups, true);
    });
}

TEST(CorrelationLookup, MatchesPlainLoopsForwardAndBackward) {
    for_seeds(54, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f32, f32, f64, f64, f16, bf16});
        const int radius = random.between(0, 4);
        const int levels = random.one_in(10) ? 8 : random.between(1, 4);
        const int n = random.extent(2);
        const int c = random.extent(random.one_in(4) ? 80 : 5);
        const int h = random.extent(c > 5 ? 6 : 18);
        const Planes a = random.planes(type, n, c, h, random.extent(36));
        const Planes b = random.planes(type, a);
        // Sixteenths, which f32 holds, so that some are whole.
        Planes coords = reference::tabulate(n, 2, h, a.w, [&](int, int axis, int, int) {
            return random.between(-100, 16 * (axis == 0 ? a.w : h) + 100) / 16.0;
        });
        if (random.one_in(3)) {
            random.spoil(coords);
        }
        const int samples = levels * (2 * radius + 1) * (2 * radius + 1);
        const Planes dy = random.planes(type, n, samples, h, a.w);
        const auto [volume, da, db] = reference::look_up(a, b, coords, dy, radius);
        const std::string arguments = message("radius={}, levels={}", radius, levels);
        expect_results(random, "correlation_lookup", arguments,
                       {{type, a}, {type, b}, {real_result(type), coords}}, {{type, volume}},
                       rounding(type, c));
        expect_results(random, "correlation_lookup_grad", arguments + ", wrt=a",
                       {{type, b}, {real_result(type), coords}, {type, dy}}, {{type, da}},
                       rounding(type, samples));
        expect_results(random, "correlation_lookup_grad", arguments + ", wrt=b",
                       {{type, a}, {real_result(type), coords}, {type, dy}}, {{type, db}},
                       rounding(type, levels * h * a.w));
    });
}

TEST(StereoLookup, MatchesPlainLoopsForwardAndBackward) {
    for_seeds(80, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f32, f32, f64, f64, f16, bf16});
        const int radius = random.one_in(10) ? 32 : random.between(0, 4);
        const int levels = random.one_in(10) ? 8 : random.between(1, 4);
        const int n = random.extent(2);
        const int c = random.extent(levels == 8 ? 300 : 50);
        const int h = random.extent(4);
        const Planes volume = random.planes(type, n, c, h, random.extent(36));
        // Sixteenths, which f32 holds, so that some are whole.
        Planes coords = reference::tabulate(n, 1, h, volume.w, [&](int, int, int, int) {
            return random.one_in(30) ? random.pick({-0x1p40, -0x1p29, 0x1p29, 0x1p31})
                                     : random.between(-200, 16 * c + 200) / 16.0;
        });
        if (random.one_in(3)) {
            random.spoil(coords);
        }
        const Planes dy = random.planes(type, n, levels * (2 * radius + 1), h, volume.w);
        const auto [samples, dx] = reference::look_up_in_rows(volume, coords, dy, radius);
        const std::string arguments = message("radius={}, levels={}", radius, levels);
        expect_results(random, "stereo_lookup", arguments,
                       {{type, volume}, {real_result(type), coords}}, {{type, samples}},
                       rounding(type, 2));
        expect_results(random, "stereo_lookup_grad", arguments,
                       {{type, volume}, {real_result(type), coords}, {type, dy}}, {{type, dx}},
                       rounding(type, 2 * levels));
    });
}

TEST(CorrelationVariants, NameWhatTheyRefuse) {
    using testing::HasSubstr;
    Random random(1);
    const Tensor map = random_f64(random, {4, 5, 6});
    const auto refusal = [](const std::string &call, const Tensors &inputs) {
        return refusal_of([&] { run(call, inputs); });
    };
    EXPECT_THAT(refusal("stereo_volume(disparities=2, groups=4)", {map, map}),
                HasSubstr("does not divide the 6 channels"));
    EXPECT_THAT(refusal("spatial_correlation(kernel_size=3, dilation=[2, 1])", {map, map}),
                HasSubstr("at least 5 x 3"));
    EXPECT_THAT(refusal("correlation_lookup", {map, map, map}), HasSubstr("must be f64[4, 5, 2]"));
    EXPECT_THAT(refusal("stereo_lookup", {map, map}), HasSubstr("must be f64[4, 5, 1]"));
}

} // namespace
} // namespace sylvite::test
