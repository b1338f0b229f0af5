// Seeded random arguments and arrays. SYLVITE_TEST_ROUNDS multiplies the number of trials.
#pragma once

#include "runtime/base/element_type.h"
#include "tests/reference/planes.h"

#include <functional>
#include <random>

namespace sylvite::test {

using reference::Planes;

class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    // Both ends are included.
    int between(int minimum, int maximum) {
        return minimum + static_cast<int>(engine_() % static_cast<unsigned>(maximum - minimum + 1));
    }
    double real(double minimum, double maximum) {
        return minimum + (maximum - minimum) * static_cast<double>(engine_()) * 0x1p-32;
    }
    bool one_in(int count) { return between(1, count) == 1; }

    template <typename T>
    T pick(const std::vector<T> &choices) {
        return choices[between(0, static_cast<int>(choices.size()) - 1)];
    }
    template <typename T>
    T pick(std::initializer_list<T> choices) {
        return pick(std::vector<T>(choices));
    }

    // From 1 to `maximum`, and often very small.
    int extent(int maximum) { return between(1, one_in(3) ? std::min(maximum, 3) : maximum); }

    // Whole numbers across the type's range (up to 32 bits of it), or floats from -1 to 1.
    Planes planes(ElementType type, int n, int c, int h, int w);
    Planes planes(ElementType type, const Planes &like) {
        return planes(type, like.n, like.c, like.h, like.w);
    }
    // At most about `elements` values, in shapes that cross vectors, tiles and tasks.
    Planes images(ElementType type, int elements = 150000);

    // Replaces a few values by NaN and infinities.
    void spoil(Planes &planes);

private:
    std::mt19937 engine_;
};

// Runs `trial` with seeds from 1, and stops at the first that fails.
void for_seeds(int count, const std::function<void(Random &)> &trial);

} // namespace sylvite::test
