// sylvite-time times one operator on random tensors, with Google Benchmark and its flags.
//
//   sylvite-time 'max_pool(kernel=3, stride=2)' f32:8x112x112x64
#include "apps/bench/random_tensor.h"
#include "apps/common/command_line.h"
#include "generators/syntax/binding.h"
#include "runtime/dispatch/by_name.h"
#include "sylvite/operators.hpp"

#include <benchmark/benchmark.h>

namespace sylvite {
namespace {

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
    std::ranges::transform(shapes, std::back_inserter(inputs), [&](const std::string &shape) {
        return random_tensor(shape).to_device(context);
    });
    const std::vector<Tensor> outputs = allocate_outputs(*call.op, inputs, call.arguments, context);
    size_t bytes = 0;
    for (const std::vector<Tensor> &tensors : {inputs, outputs}) {
        std::ranges::for_each(tensors, [&](const Tensor &tensor) { bytes += tensor.bytes(); });
    }
    apply_into(*call.op, context, inputs, call.arguments, outputs);
    const auto measure = [&](benchmark::State &state) {
        while (state.KeepRunning()) {
            apply_into(*call.op, context, inputs, call.arguments, outputs);
            context.synchronize();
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
