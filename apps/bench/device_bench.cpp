// sylvite-device-bench times the speed workloads on a device, beside its measured floors.
#include "apps/bench/device_peak.h"
#include "apps/bench/random_tensor.h"
#include "apps/common/command_line.h"
#include "generators/syntax/binding.h"
#include "runtime/core/call.h"
#include "runtime/dispatch/by_name.h"

#include "harris.h"
#include "unsharp.h"

#include <chrono>

extern "C" int peak_on_cuda(const void *, float, halide_buffer_t *);
extern "C" int peak_on_opencl(const void *, float, halide_buffer_t *);

namespace sylvite {
namespace {

struct Workload {
    std::string name, call;
    std::vector<std::string> inputs; // Each gains a batch.
    int batch;                       // That fills a large card.
    double flops_for_each = 0;       // Of the first input's elements.
};

std::vector<Workload> workloads() {
    const std::string flownet = "(max_displacement=20, stride_2=2, pad=20, layout=nchw)";
    const std::string pwc = "(max_displacement=4, pad=4, layout=nchw)";
    const std::string deep = "f32:256x48x64";
    const std::string wide = "f32:32x112x256";
    const std::string window = "kernel=3, padding=[1, 1, 1, 1]";
    return {{"corr_flownet", "correlation" + flownet, {deep, deep}, 32, 2 * 441},
            {"corr_flownet_grad",
             "correlation_grad" + flownet,
             {deep, deep, "f32:441x48x64"},
             32,
             4 * 441},
            {"corr_pwc", "correlation" + pwc, {wide, wide}, 32, 2 * 81},
            {"corr_pwc_grad", "correlation_grad" + pwc, {wide, wide, "f32:81x112x256"}, 32, 4 * 81},
            {"integral_u8", "integral_image(layout=nchw)", {"u8:1x2160x3840"}, 16},
            {"integral_f32", "integral_image(layout=nchw)", {"f32:3x512x512"}, 128},
            {"scale_sub_region",
             "scale_sub_region(value=0.5, layout=nchw)",
             {"f32:64x56x56", "i32:6"},
             512},
            {"batch_to_space_c64", "batch_to_space(block=2)", {"f32:56x56x64"}, 512},
            {"batch_to_space_c3", "batch_to_space(block=2)", {"f32:256x256x3"}, 512},
            {"pad_same", "pad_same(kernel=3)", {"f32:56x56x64"}, 512},
            {"max_pool_nhwc", message("max_pool({}, stride=2)", window), {"f32:112x112x64"}, 128},
            {"max_pool_nchw",
             message("max_pool({}, stride=2, layout=nchw)", window),
             {"f32:64x112x112"},
             128},
            {"avg_pool_nhwc", message("avg_pool({}, stride=1)", window), {"f32:35x35x256"}, 256},
            {"avg_pool_nchw",
             message("avg_pool({}, stride=1, layout=nchw)", window),
             {"f32:256x35x35"},
             256},
            {"fused_unsharp", "", {"u8:2160x3840x3"}, 16},
            {"fused_harris", "", {"u8:2160x3840x1"}, 16}};
}

// The median time of one call, among runs of calls that keep the queue full.
double seconds_for(const Context &context, const std::function<void()> &call) {
    const auto time = [&](int calls) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; ++i) {
            call();
        }
        context.synchronize();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
               calls;
    };
    time(1);
    const int calls = static_cast<int>(std::clamp(0.02 / time(1), 1.0, 100.0));
    std::array<double, 5> times{};
    std::ranges::generate(times, [&] { return time(calls); });
    std::ranges::sort(times);
    return times[times.size() / 2];
}

double flops_at_peak(const Context &context, int shrink) {
    const int threads = std::max((1 << 21) / shrink, 1024);
    const Tensor sums(context, dtype_of<float>(), {threads});
    const Buffer buffer(sums.data(), ElementType::f32, {{threads, 1}});
    buffer.raw()->device = reinterpret_cast<uintptr_t>(sums.data());
    return 2.0 * kPeakSums * kPeakSteps * threads / seconds_for(context, [&] {
               Call call(context, 0, sums.device());
               const bool is_cuda = call.target().gpu == GpuApi::cuda;
               call.check((is_cuda ? peak_on_cuda : peak_on_opencl)(&call, 0.5F, buffer.raw()));
           });
}

double copy_seconds(const Context &context, size_t moved) {
    const Tensor from(context, dtype_of<uint8_t>(), {static_cast<int64_t>(moved / 2048), 1024});
    const Tensor to(context, from.dtype(), from.shape());
    return seconds_for(context, [&] {
        const DLTensor source = from;
        DLTensor target = to;
        check(sylvite_tensor_copy(context, &source, &target));
    });
}

using Tensors = std::vector<Tensor>;

// Allocates the outputs where `context` runs, and returns the call that fills them.
std::function<void()> prepared(const Workload &workload, const Context &context,
                               const Tensors &inputs, Tensors &outputs) {
    if (!workload.call.empty()) {
        const language::BoundCall call = language::bind_chain({"call", workload.call}).at(0);
        outputs = allocate_outputs(*call.op, inputs, call.arguments, context);
        return [&, call] { apply_into(*call.op, context, inputs, call.arguments, outputs); };
    }
    const bool is_unsharp = workload.name == "fused_unsharp";
    outputs = {{context, is_unsharp ? inputs[0].dtype() : dtype_of<float>(), inputs[0].shape()}};
    return [&, is_unsharp] {
        const DLTensor input = inputs[0];
        DLTensor output = outputs[0];
        check((is_unsharp ? unsharp : harris)(context, &input, &output));
    };
}

void require_same(const Tensor &got, const Tensor &wanted) {
    const ElementType type = type_of(wanted).type;
    double largest = 0;
    double error = 0;
    for (size_t at = 0; at < wanted.bytes(); at += size_of(type)) {
        const double value = decode(wanted.data<char>() + at, type);
        const double difference = std::abs(decode(got.data<char>() + at, type) - value);
        largest = std::max(largest, std::abs(value));
        error = difference <= error || std::isnan(error) ? error : difference;
    }
    require(error <= (is_integer(type) ? 1 : 1e-5 * largest),
            "the result differs from the CPU's by {}", error);
}

void print_row(const Workload &workload, const Context &context, int shrink, double peak) {
    const int batch = std::max(workload.batch / shrink, workload.call.starts_with("batch") ? 4 : 1);
    Tensors on_host;
    Tensors inputs;
    for (std::string text : workload.inputs) {
        Tensor &input = on_host.emplace_back(
            random_tensor(text.insert(text.find(':') + 1, message("{}x", batch))));
        for (int i = 0; input.shape().size() == 2 && i < 6 * batch; ++i) {
            input.data<int32_t>()[i] = std::array{9, 56, 9, 48, 9, 48}.at(i % 6);
        }
        inputs.push_back(input.to_device(context));
    }
    Tensors outputs;
    const double seconds = seconds_for(context, prepared(workload, context, inputs, outputs));
    Tensors wanted;
    prepared(workload, Context(), on_host, wanted)();
    size_t moved = 0;
    for (size_t i = 0; i < outputs.size(); ++i) {
        require_same(outputs[i].to_host(context), wanted[i]);
        moved += outputs[i].bytes();
    }
    std::ranges::for_each(inputs, [&](const Tensor &input) { moved += input.bytes(); });
    const double flops = workload.flops_for_each * static_cast<double>(inputs[0].size());
    std::cout << message("| {} | {} | {} | {}% | {} |", workload.name, batch,
                         std::round(seconds * 1e6) / 1e3,
                         std::lround(100 * copy_seconds(context, moved) / seconds),
                         flops > 0 ? message("{}%", std::lround(100 * flops / peak / seconds)) : "")
              << '\n'
              << std::flush;
}

int run_benchmark(CLI::App &app, int argc, char **argv) {
    std::string part;
    int shrink = 1;
    cli::Machine machine{.device = {kDLCUDA, 0}};
    app.add_option("ROW", part, "Run the workloads whose names contain this");
    app.add_option("--shrink", shrink, "Divide the batches by this, for a small device")
        ->check(CLI::Range(1, 1024));
    machine.add_flags(app);
    app.parse(argc, argv);
    require(!is_host(machine.device), "--device is cpu, which ./dev bench times");
    const Context context = machine.context();
    const double peak = flops_at_peak(context, shrink);
    const size_t copied = (size_t{2} << 30) / std::min(shrink, 32);
    std::cout << message(
        "{}: {} GFLOP/s at peak, and a copy moves {} GB/s.\n\n"
        "| Workload | Batch | Sylvite, ms | Of copy bandwidth | Of FP32 peak |\n"
        "|---|--:|--:|--:|--:|\n",
        name_of(machine.device), std::lround(peak / 1e9),
        std::lround(static_cast<double>(copied) / copy_seconds(context, copied) / 1e9));
    for (const Workload &workload : workloads()) {
        if (workload.name.find(part) != std::string::npos) {
            print_row(workload, context, shrink, peak);
        }
    }
    return 0;
}

} // namespace
} // namespace sylvite

int main(int argc, char **argv) {
    return sylvite::cli::run_program("sylvite-device-bench", [&](CLI::App &app) {
        return sylvite::run_benchmark(app, argc, argv);
    });
}
