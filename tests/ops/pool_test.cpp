#include "tests/reference/pool.h"
#include "tests/support/against_reference.h"

namespace sylvite::test {
namespace {

using reference::PoolAxis;

struct Windows {
    PoolAxis rows, columns;
    std::string arguments;
};

Windows random_windows(Random &random, const Planes &x, bool dilated) {
    const bool ceil_mode = random.one_in(3);
    const std::string rule = random.pick({"", "", "valid", "same", "same_lower", "centered"});
    const int form = random.between(0, 6);
    const auto axis = [&](int size) {
        PoolAxis made{size, random.extent(7), random.extent(4), 1, 0, 0, ceil_mode};
        if (form < 3) {
            made.kernel = form == 0 ? 2 : 3;
            made.stride = form == 1 ? 1 : 2;
        } else if (random.one_in(8)) {
            made.kernel = random.extent(size + 2);
            made.stride = made.kernel + random.between(0, 40);
        }
        made.dilation = dilated && random.one_in(3) ? random.extent(4) : 1;
        made.before = random.between(0, made.span() - 1);
        made.after = random.between(0, made.span() - 1);
        if (!rule.empty()) {
            made.pad_by(rule);
        }
        return made;
    };
    const PoolAxis r = axis(x.h);
    const PoolAxis c = axis(x.w);
    return {r, c,
            message("kernel=[{}, {}], stride=[{}, {}], ceil_mode={}, padding={}", r.kernel,
                    c.kernel, r.stride, c.stride, ceil_mode,
                    rule.empty() ? message("[{}, {}, {}, {}]", r.before, r.after, c.before, c.after)
                                 : rule) +
                (dilated ? message(", dilation=[{}, {}]", r.dilation, c.dilation) : "")};
}

// Whether the windows are valid. If not, the call must be refused.
bool fit(const std::string &op, const Windows &windows, const Planes &x) {
    const bool valid = windows.rows.is_valid() && windows.columns.is_valid();
    if (!valid) {
        EXPECT_THROW(
            run(message("{}({})", op, windows.arguments), {Tensor(dtype_of(f32), {x.h, x.w})}),
            Error);
    }
    return valid;
}

TEST(MaxPool, MatchesPlainLoopsWithTiesAndNaN) {
    for_seeds(480, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f32, f32, f64, u8, i8, u16, f16, bf16});
        Planes x = random.images(type, 60000);
        if (!is_integer(type) && random.one_in(2)) {
            std::ranges::for_each(x.values, [](double &value) { value = std::round(3 * value); });
            random.spoil(x);
        }
        const Windows w = random_windows(random, x, true);
        if (!fit("max_pool", w, x)) {
            return;
        }
        const Planes dy = random.planes(type, x.n, x.c, w.rows.windows(), w.columns.windows());
        const auto [y, dx] = reference::max_pool(x, dy, w.rows, w.columns);
        expect_results(random, "max_pool", w.arguments, {{type, x}}, {{type, y}});
        if (!is_integer(type)) {
            expect_results(random, "max_pool_grad", w.arguments, {{type, x}, {type, dy}},
                           {{type, dx}}, rounding(type, 49));
        }
    });
}

TEST(AvgPool, MatchesPlainLoopsWithInfinities) {
    for_seeds(400, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f32, f32, f64, f64, f16, bf16});
        Planes x = random.images(type, 60000);
        if (random.one_in(4)) {
            random.spoil(x);
        }
        const Windows w = random_windows(random, x, false);
        if (!fit("avg_pool", w, x)) {
            return;
        }
        const bool count_padding = random.one_in(2);
        const std::string arguments =
            message("{}, count_include_pad={}", w.arguments, count_padding);
        const Planes dy = random.planes(type, x.n, x.c, w.rows.windows(), w.columns.windows());
        const auto [y, dx] = reference::avg_pool(x, dy, w.rows, w.columns, count_padding);
        expect_results(random, "avg_pool", arguments, {{type, x}}, {{type, y}}, rounding(type, 1));
        expect_results(random, "avg_pool_grad", arguments, {{type, x}, {type, dy}}, {{type, dx}},
                       rounding(type, 4));
    });
}

TEST(Pool, OfManySmallPlanesMatchesPlainLoops) {
    for_seeds(100, [](Random &random) {
        Planes x = random.planes(f32, random.extent(2), random.between(16, 24), random.extent(20),
                                 random.extent(random.pick({4, 40, 140})));
        if (random.one_in(2)) {
            random.spoil(x);
        }
        const int radius = random.between(1, 2);
        const PoolAxis rows{x.h, 2 * radius + 1, 1, 1, radius, radius, false};
        const PoolAxis columns{x.w, rows.kernel, 1, 1, radius, radius, false};
        const std::string window = message("kernel={}, stride=1, padding=same", rows.kernel);
        const auto [highest, dx] = reference::max_pool(x, x, rows, columns);
        expect_results(random, "max_pool", window, {{f32, x}}, {{f32, highest}});
        const bool count_padding = random.one_in(2);
        const auto [mean, spread] = reference::avg_pool(x, x, rows, columns, count_padding);
        const std::string counted = message("{}, count_include_pad={}", window, count_padding);
        expect_results(random, "avg_pool", counted, {{f32, x}}, {{f32, mean}}, rounding(f32, 1));
        expect_results(random, "avg_pool_grad", counted, {{f32, x}, {f32, x}}, {{f32, spread}},
                       rounding(f32, 4));
    });
}

// Kernels are chosen by the depth of a pixel and the size of a plane, and cut large ones into
// tiles.
TEST(Pool, OfDeepPixelsAndLongRowsMatchesPlainLoops) {
    for_seeds(300, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f32, f32, f32, f64, u8, f16, bf16});
        const auto [channels, height, width] = random.pick<std::array<int, 3>>(
            {{80, 20, 9}, {600, 3, 4}, {20, 3, 300}, {15, 40, 20}, {3, 5, 2500}, {2, 70, 90}});
        const auto up_to = [&](int most) {
            return random.one_in(4) ? random.extent(most) : random.between((most + 1) / 2, most);
        };
        const int depth = up_to(channels);
        const int rows = up_to(height);
        Planes x = random.planes(type, 1, depth, rows, up_to(width));
        if (!is_integer(type) && random.one_in(2)) {
            std::ranges::for_each(x.values, [](double &value) { value = std::round(3 * value); });
            random.spoil(x);
        }
        const Windows w = random_windows(random, x, false);
        if (!fit("max_pool", w, x)) {
            return;
        }
        const Planes dy = random.planes(type, x.n, x.c, w.rows.windows(), w.columns.windows());
        const auto [y, dx] = reference::max_pool(x, dy, w.rows, w.columns);
        expect_results(random, "max_pool", w.arguments, {{type, x}}, {{type, y}});
        if (!is_integer(type)) {
            expect_results(random, "max_pool_grad", w.arguments, {{type, x}, {type, dy}},
                           {{type, dx}}, rounding(type, 49));
            expect_results(random, "avg_pool", w.arguments, {{type, x}},
                           {{type, reference::avg_pool(x, dy, w.rows, w.columns, false).y}},
                           rounding(type, 1));
        }
    });
}

// Large windows take several vectors of channels at a step where those divide a pixel.
TEST(Pool, OfLargeWindowsOverWholeVectorsMatchesPlainLoops) {
    for_seeds(40, [](Random &random) {
        const int depth = random.pick({32, 64, 96, 192, 576});
        const Planes x = random.planes(f32, 1, depth, random.between(6, 9), random.between(6, 12));
        const Windows w = random_windows(random, x, false);
        if (!fit("max_pool", w, x)) {
            return;
        }
        const Planes dy = random.planes(f32, x.n, x.c, w.rows.windows(), w.columns.windows());
        expect_results(random, "max_pool", w.arguments, {{f32, x}},
                       {{f32, reference::max_pool(x, dy, w.rows, w.columns).y}});
        expect_results(random, "avg_pool", w.arguments, {{f32, x}},
                       {{f32, reference::avg_pool(x, dy, w.rows, w.columns, false).y}},
                       rounding(f32, 1));
    });
}

TEST(MaxPool, GradientKeepsItsRuleWhereWindowsAreAllMinusInfinityOrHaveManyNaNs) {
    for_seeds(120, [](Random &random) {
        const ElementType type = random.pick({f32, f32, f16, bf16});
        const int depth = random.pick({2, 17});
        const int height = random.extent(6);
        Planes x = random.planes(type, 1, depth, height, random.pick({1, 2, 7, 18, 67}));
        std::ranges::generate(x.values, [&] {
            return random.one_in(3) ? random.pick<double>({NAN, INFINITY, 0}) : -HUGE_VAL;
        });
        const Windows w = random_windows(random, x, false);
        if (fit("max_pool", w, x)) {
            const Planes dy = random.planes(type, x.n, x.c, w.rows.windows(), w.columns.windows());
            const auto [y, dx] = reference::max_pool(x, dy, w.rows, w.columns);
            expect_results(random, "max_pool", w.arguments, {{type, x}}, {{type, y}});
            expect_results(random, "max_pool_grad", w.arguments, {{type, x}, {type, dy}},
                           {{type, dx}}, rounding(type, 49));
        }
    });
}

TEST(Pool, GradientsMatchFiniteDifferences) {
    Random random(1);
    for (const std::string op : {"max_pool", "avg_pool"}) {
        for (const std::string arguments : {"(kernel=3, stride=2, padding=same)",
                                            "(kernel=[2, 3], stride=[1, 2], ceil_mode=true)"}) {
            expect_true_gradient(random, op + arguments, message("{}_grad{}", op, arguments),
                                 {random_f64(random, {5, 6, 2})}, true);
        }
    }
}

TEST(MaxPool, CenteredPaddingDiffersFromSame) {
    const Tensor x = tensor_of(f32, {1, 6}, {1, 2, 3, 4, 5, 6});
    EXPECT_THAT(values_of(run("max_pool(kernel=[1, 3], stride=2, padding=centered)", {x})[0]),
                testing::ElementsAre(2, 4, 6));
    EXPECT_THAT(values_of(run("max_pool(kernel=[1, 3], stride=2, padding=same)", {x})[0]),
                testing::ElementsAre(3, 5, 6));
}

} // namespace
} // namespace sylvite::test
