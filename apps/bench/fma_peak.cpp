// Prints how many f32 operations a second the given number of threads reach with FMA alone.
#include "generators/algorithms/halide_internal.h"

#include <chrono>
#include <iostream>

int main(int argc, char **argv) try {
    using namespace Halide;
    const int threads = std::stoi(std::vector<std::string>(argv, argv + argc).at(1));
    const Target target = get_host_target();
    // Twelve independent sums keep every unit busy, and fit sixteen registers.
    const int lanes = target.natural_vector_size<float>();
    const int width = 12 * lanes;
    constexpr int kSteps = 4'000'000;
    const Var x;
    const Var task;
    const RDom step(0, kSteps);
    Param<float> factor;
    Func sums;
    Func result;
    sums(x, task) = cast<float>(x + task);
    sums(x, task) = sylvite::ir::Call::make(Float(32), sylvite::ir::Call::return_second,
                                            {step.x, sums(x, task) * factor + factor},
                                            sylvite::ir::Call::PureIntrinsic);
    result(x, task) = sums(x, task);
    result.bound(x, 0, width).parallel(task);
    sums.compute_at(result, task).store_in(MemoryType::Register).vectorize(x, lanes).unroll(x);
    sums.update().reorder(x, step).vectorize(x, lanes).unroll(x);
    factor.set(0.5F);
    std::chrono::duration<double> best(HUGE_VAL);
    for (int round = 0; round < 12; ++round) {
        const auto start = std::chrono::steady_clock::now();
        result.realize({width, threads}, target);
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    std::cout << 2.0 * kSteps * width * threads / best.count() << '\n';
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
} catch (const std::exception &error) {
    std::cerr << "usage: fma_peak THREADS (" << error.what() << ")\n";
    return 2;
}
