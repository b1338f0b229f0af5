// Times C calls on tensors so small that only their checks and dispatch count.
#include "sylvite/sylvite.hpp"

#include <benchmark/benchmark.h>

namespace {

using sylvite::Tensor;

Tensor floats(const std::vector<int64_t> &shape) {
    Tensor tensor(sylvite::dtype_of<float>(), shape);
    std::fill_n(tensor.data<float>(), tensor.size(), 1.0F);
    return tensor;
}

// call(x, y) is given a 4 x 4 image, and an output of `shape`.
template <typename Call>
void time_call(benchmark::State &state, const std::vector<int64_t> &shape, const Call &call) {
    const std::array tensors{floats({1, 4, 4, 1}), floats(shape)};
    const DLTensor x = tensors[0];
    DLTensor y = tensors[1];
    while (state.KeepRunning()) {
        if (call(&x, &y) != SYLVITE_OK) {
            state.SkipWithError(sylvite_last_error());
        }
    }
}

void correlation(benchmark::State &state) {
    sylvite_correlation_args args;
    sylvite_correlation_args_init(&args);
    args.max_displacement = 0;
    time_call(state, {1, 4, 4, 1},
              [&](auto *x, auto *y) { return sylvite_correlation(nullptr, x, x, &args, y); });
}

void integral_image(benchmark::State &state) {
    time_call(state, {1, 5, 5, 1},
              [](auto *x, auto *y) { return sylvite_integral_image(nullptr, x, nullptr, y); });
}

void pad_same(benchmark::State &state) {
    sylvite_pad_same_args args;
    sylvite_pad_same_args_init(&args);
    args.kernel[0] = args.kernel[1] = 3;
    time_call(state, {1, 6, 6, 1},
              [&](auto *x, auto *y) { return sylvite_pad_same(nullptr, x, &args, y); });
}

void max_pool(benchmark::State &state) {
    sylvite_max_pool_args args;
    sylvite_max_pool_args_init(&args);
    args.kernel[0] = args.kernel[1] = 2;
    time_call(state, {1, 2, 2, 1},
              [&](auto *x, auto *y) { return sylvite_max_pool(nullptr, x, &args, y); });
}

void sobel(benchmark::State &state) {
    time_call(state, {1, 4, 4, 1},
              [](auto *x, auto *y) { return sylvite_sobel(nullptr, x, nullptr, y); });
}

} // namespace

int main(int argc, char **argv) {
    benchmark::Initialize(&argc, argv);
    for (const auto &[name, function] : {std::pair("correlation", &correlation),
                                         {"integral_image", integral_image},
                                         {"pad_same", pad_same},
                                         {"max_pool", max_pool},
                                         {"sobel", sobel}}) {
        benchmark::RegisterBenchmark(name, function);
    }
    benchmark::RunSpecifiedBenchmarks();
}
