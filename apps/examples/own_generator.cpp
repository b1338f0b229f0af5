// Sylvite's algorithms within a Halide program of your own, under a schedule of your own.
#include "generators/ops/sobel.h"

#include <iostream>

int main() try {
    using namespace sylvite::algorithm; // NOLINT(google-build-using-namespace)
    constexpr int kSide = 64;
    const Image ramp{define("ramp", cast<float>(3 * x + 4 * y)), kSide, kSide, 1, 1};
    const Slope slope = sobel(ramp, {static_cast<int>(sylvite::Border::replicate), 1, 1});
    Func edges = define("edges", slope.length());
    edges.vectorize(x, 8).parallel(y);
    const Halide::Buffer<float> result = edges.realize({kSide, kSide, 1, 1});
    std::cout << result(kSide / 2, kSide / 2, 0, 0) << '\n';
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
