#include "tests/support/random.h"

#include <gtest/gtest.h>

#include <cmath>

namespace sylvite::test {

Planes Random::planes(ElementType type, int n, int c, int h, int w) {
    const double maximum = std::min(white_of(type), 0x1p31 - 1);
    const double minimum = dtype_of(type).code == kDLUInt ? 0 : -maximum;
    Planes result(n, c, h, w);
    for (double &value : result.values) {
        value = is_integer(type) ? std::floor(real(minimum, maximum + 1))
                                 : static_cast<float>(real(minimum, maximum));
        if (is_half(type)) {
            const uint64_t bits = encode(value, type).value_or(0);
            value = decode(&bits, type);
        }
    }
    return result;
}

Planes Random::images(ElementType type, int elements) {
    const int n = extent(3);
    const int c = pick({1, 1, 2, 3, 3, 4, extent(20), extent(150)});
    const int w = extent(std::clamp(elements / (n * c), 1, pick({20, 70, 70, 300, 2500})));
    return planes(type, n, c, extent(std::clamp(elements / (n * c * w), 1, pick({12, 40, 300}))),
                  w);
}

void Random::spoil(Planes &planes) {
    for (double &value : planes.values) {
        if (one_in(12)) {
            value = pick<double>({NAN, HUGE_VAL, -HUGE_VAL, -HUGE_VAL});
        }
    }
}

void for_seeds(int count, const std::function<void(Random &)> &trial) {
    const char *rounds = std::getenv("SYLVITE_TEST_ROUNDS");
    const int last = count * (rounds != nullptr ? std::stoi(rounds) : 1);
    for (int seed = 1; seed <= last && !testing::Test::HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        Random random(seed);
        trial(random);
    }
}

} // namespace sylvite::test
