// sylvite-time times one operator on random tensors, with Google Benchmark and its flags.
//
//   sylvite-time 'max_pool(kernel=3, stride=2)' f32:8x112x112x64
#include "apps/common/command_line.h"
#include "generators/language/binding.h"
#include "runtime/ops/dispatch/by_name.h"
#include "sylvite/operators.hpp"

#include <benchmark/benchmark.h>

#include <cstring>
#include <random>

namespace sylvite {
namespace {

Tensor random_tensor(const std::string &text) {
    const std::vector<std::string> parts = CLI::detail::split(text, ':');
    const std::optional<ElementType> type = element_type(parts.front());
    if (!type || parts.size() != 2) {
        refuse("a tensor is {}, but must be written like f32:2x3x4", text);
    }
    std::vector<int64_t> shape;
    for (const std::string &extent : CLI::detail::split(parts[1], 'x')) {
        shape.push_back(std::stoll(extent));
    }
    const Tensor tensor(dtype_of(*type), shape);
    std::minstd_rand random(tensor.size());
    for (size_t at = 0; at < tensor.bytes(); at += size_of(*type)) {
        const uint64_t bits = encode(static_cast<double>(random() % 100 + 1), *type).value_or(1);
        std::memcpy(tensor.data<char>() + at, &bits, size_of(*type));
    }
    return tensor;
}

int time_call(CLI::App &app, int argc, char **argv) {
    std::string text;
    std::vector<std::string> shapes;
    int level = SYLVITE_SIMD_BEST;
    cli::Machine machine;
    app.add_option("CALL", text, "One operator, as in a chain")->required();
    app.add_option("TENSOR", shapes, "Each input, like f32:2x3x4")->required();
    app.add_option("--simd", level, "1 for baseline, 2 for AVX2 or 3 for AVX-512");
    machine.add_flags(app);
    benchmark::Initialize(&argc, argv);
    app.parse(argc, argv);
    const Context context = machine.context();
    context.set_simd(static_cast<sylvite_simd>(level));
    const std::vector<language::BoundCall> calls = language::bind_chain({"call", text});
    require(calls.size() == 1, "CALL has {} operators, but must have one", calls.size());
    const language::BoundCall &call = calls.front();
    std::vector<Tensor> inputs;
    std::ranges::transform(shapes, std::back_inserter(inputs), random_tensor);
    const std::vector<Tensor> outputs = allocate_outputs(*call.op, inputs, call.arguments);
    size_t bytes = 0;
    for (const std::vector<Tensor> &tensors : {inputs, outputs}) {
        std::ranges::for_each(tensors, [&](const Tensor &tensor) { bytes += tensor.bytes(); });
    }
    apply_into(*call.op, context, inputs, call.arguments, outputs);
    const auto measure = [&](benchmark::State &state) {
        while (state.KeepRunning()) {
            apply_into(*call.op, context, inputs, call.arguments, outputs);
        }
        state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(bytes));
    };
    benchmark::RegisterBenchmark(call.name.text.c_str(), measure)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
    benchmark::RunSpecifiedBenchmarks();
    return 0;
}

} // namespace
} // namespace sylvite

int main(int argc, char **argv) {
    return sylvite::cli::run_program(
        "sylvite-time", [&](CLI::App &app) { return sylvite::time_call(app, argc, argv); });
}
