// The integer arithmetic that stands in for f64 on devices gives the bits that this CPU gives.
#include "schedules/lowering/gpu_soft_float.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace sylvite::gpu {
namespace {

using Halide::Expr;

struct Operation {
    std::string name;
    std::function<Expr(const Expr &, const Expr &)> emulated;
    std::function<double(double, double)> wanted;
};

uint64_t bits_of(double value) {
    return std::bit_cast<uint64_t>(value);
}

// Every pair of special numbers comes first. Of the rest, many are close in size or have few bits
// set, so that sums cancel and results fall on ties.
std::vector<std::array<double, 2>> operands() {
    using Limits = std::numeric_limits<double>;
    std::vector<double> special;
    for (const double size :
         {0.0, 0.5, 1.0, 1.5, 2.5, 4.0, 0x1p52, 0x1p-149, 0x1p-150, 0x1.FFFFFFp127, Limits::max(),
          Limits::min(), Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()}) {
        special.insert(special.end(), {size, -size});
    }
    std::vector<std::array<double, 2>> pairs;
    for (const double a : special) {
        for (const double b : special) {
            pairs.push_back({a, b});
        }
    }
    std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): failures must repeat.
    const auto near = [&](uint64_t exponent) {
        const uint64_t fraction = random() >> 12 & ~uint64_t{0} << random() % 2 * (random() % 52);
        return std::bit_cast<double>(random() << 63 | (exponent + random() % 64) % 2047 << 52 |
                                     fraction);
    };
    for (int i = 0; i < 200'000; ++i) {
        const uint64_t exponent = i % 2 == 0 ? 1000 : random();
        const double a = near(exponent);
        pairs.push_back({a, i % 16 == 0  ? -std::nextafter(a, 0)
                            : i % 3 == 0 ? near(random())
                                         : near(exponent)});
    }
    return pairs;
}

std::vector<Operation> operations() {
    const auto truth = [](const Expr &holds) {
        return select(holds, soft::number(1), soft::number(0));
    };
    const auto fits = [](const Expr &a) {
        return select(soft::magnitude(a) < soft::number(0x1p63), a, soft::number(0));
    };
    return {{"sum", soft::sum, std::plus()},
            {"difference", soft::difference, std::minus()},
            {"product", soft::product, std::multiplies()},
            {"quotient", soft::quotient, std::divides()},
            {"less", [=](auto a, auto b) { return truth(soft::is_less(a, b)); }, std::less()},
            {"equal", [=](auto a, auto b) { return truth(soft::is_equal(a, b)); }, std::equal_to()},
            {"root", [](auto a, auto) { return soft::square_root(a); },
             [](double a, double) { return std::sqrt(a); }},
            {"floor", [](auto a, auto) { return soft::floored(a); },
             [](double a, double) { return std::floor(a); }},
            {"round", [](auto a, auto) { return soft::rounded(a); },
             [](double a, double) { return std::nearbyint(a); }},
            {"through f32",
             [](auto a, auto) { return soft::widened(soft::narrowed(Halide::Float(32), a)); },
             [](double a, double) { return static_cast<float>(a); }},
            {"through i64",
             [=](auto a, auto) { return soft::widened(soft::narrowed(Halide::Int(64), fits(a))); },
             [](double a, double) { return std::abs(a) < 0x1p63 ? std::trunc(a) + 0.0 : 0; }},
            {"from u64", [](auto a, auto) { return soft::widened(a); },
             [](double a, double) { return static_cast<double>(bits_of(a)); }}};
}

TEST(SoftFloat, GivesTheBitsOfHardware) {
    const std::vector<std::array<double, 2>> pairs = operands();
    const int count = static_cast<int>(pairs.size());
    Halide::Buffer<uint64_t> given(2, count);
    given.for_each_element([&](int side, int i) { given(side, i) = bits_of(pairs[i].at(side)); });
    for (const Operation &operation : operations()) {
        const Halide::Var i("i");
        Halide::Func result("result");
        result(i) = operation.emulated(given(0, i), given(1, i));
        const Halide::Buffer<uint64_t> got = result.realize({count});
        for (int at = 0; at < count; ++at) {
            const auto [a, b] = pairs[at];
            const double wanted = operation.wanted(a, b);
            const auto found = std::bit_cast<double>(got(at));
            ASSERT_TRUE(std::isnan(wanted) ? std::isnan(found) : got(at) == bits_of(wanted))
                << operation.name << std::hexfloat << " of " << a << " and " << b << " is "
                << wanted << ", not " << found;
        }
    }
}

} // namespace
} // namespace sylvite::gpu
