#include "tests/support/against_reference.h"

#include "runtime/dispatch/by_name.h"

#include <cstring>
#include <numeric>

namespace sylvite::test {
namespace {

std::vector<int64_t> shape_of(const Operand &operand, bool nchw) {
    const Planes &p = operand.planes;
    if (operand.is_matrix) {
        return {p.h, p.w};
    }
    return nchw ? std::vector<int64_t>{p.n, p.c, p.h, p.w}
                : std::vector<int64_t>{p.n, p.h, p.w, p.c};
}

std::vector<double> in_layout(const Planes &p, bool nchw) {
    const auto channels_last = [&](int n, int y, int x, int c) { return p(n, c, y, x); };
    return nchw ? p.values : reference::tabulate(p.n, p.h, p.w, p.c, channels_last).values;
}

bool same_bits(const std::vector<double> &a, const std::vector<double> &b) {
    return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

double dot(const Tensor &a, const Tensor &b) {
    const std::vector<double> values = values_of(a);
    return std::inner_product(values.begin(), values.end(), values_of(b).begin(), 0.0);
}

} // namespace

void expect_results(Random &random, const std::string &op, const std::string &arguments,
                    const std::vector<Operand> &inputs, const std::vector<Operand> &wanted,
                    Tolerance tolerance) {
    const bool nchw = op != "convert" && random.one_in(2);
    const bool strided = random.one_in(3);
    const std::string call = message("{}({}{})", op, nchw ? "layout=nchw, " : "", arguments);
    std::vector<GuardedTensor> memory;
    const auto place = [&](const Operand &operand) {
        return memory.emplace_back(operand.type, shape_of(operand, nchw), random, strided).tensor();
    };
    Tensors given;
    for (const Operand &input : inputs) {
        assign(given.emplace_back(place(input)), in_layout(input.planes, nchw));
    }
    Tensors outputs;
    std::ranges::transform(wanted, std::back_inserter(outputs), place);
    SCOPED_TRACE(message("{} on {}{}", call, type_of(given[0]), strided ? ", strided" : ""));
    for (const sylvite_simd level : simd_levels()) {
        SCOPED_TRACE(message("SIMD level {}", static_cast<int>(level)));
        const Context context;
        context.set_simd(level);
        context.set_device(test_device().value_or(kHost));
        const auto results_with = [&](int threads) {
            for (const Tensor &output : outputs) {
                assign(output, std::vector<double>(output.size(), 77 + threads));
            }
            context.set_threads(threads);
            run_into(call, given, outputs, context);
            std::vector<std::vector<double>> results;
            std::ranges::transform(outputs, std::back_inserter(results), values_of);
            return results;
        };
        std::vector<std::vector<double>> alone;
        ASSERT_NO_THROW(alone = results_with(1));
        const auto threaded = results_with(5);
        for (size_t i = 0; i < wanted.size(); ++i) {
            ASSERT_TRUE(are_close(alone[i], in_layout(wanted[i].planes, nchw), tolerance))
                << "in output " << i;
            ASSERT_TRUE(same_bits(alone[i], threaded[i]));
        }
    }
    EXPECT_TRUE(std::ranges::all_of(memory, &GuardedTensor::gaps_are_untouched));
}

Tensor random_f64(Random &random, const std::vector<int64_t> &shape) {
    Tensor tensor(dtype_of(f64), shape);
    std::generate_n(tensor.data<double>(), tensor.size(), [&] { return random.real(-1, 1); });
    return tensor;
}

void expect_true_gradient(Random &random, const std::string &forward, const std::string &backward,
                          const Tensors &inputs, bool takes_inputs) {
    SCOPED_TRACE(forward);
    const Tensor dy = random_f64(random, run(forward, inputs).at(0).shape());
    Tensors arguments = inputs;
    arguments.push_back(dy);
    if (!takes_inputs) {
        std::swap(arguments.front(), arguments.back());
        arguments.pop_back();
    }
    const Tensors gradients = run(backward, arguments);
    for (size_t i = 0; i < gradients.size(); ++i) {
        constexpr double kStep = 1e-7;
        std::vector<double> slopes;
        for (double &value : std::span(inputs[i].data<double>(), inputs[i].size())) {
            const double original = value;
            const auto loss_at = [&](double step) {
                value = original + step;
                return dot(run(forward, inputs)[0], dy);
            };
            slopes.push_back((loss_at(kStep) - loss_at(-kStep)) / (2 * kStep));
            value = original;
        }
        EXPECT_TRUE(are_close(values_of(gradients[i]), slopes, {1e-6, 1e-6}));
    }
}

} // namespace sylvite::test
