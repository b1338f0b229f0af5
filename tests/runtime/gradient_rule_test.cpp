// What descriptions say of gradients is true, and is the same for frameworks as for pipelines.
#include "tests/support/random_call.h"

#include <cmath>
#include <map>
#include <numeric>

namespace sylvite::test {
namespace {

using Values = std::vector<double>;

double dot(const Values &a, const Values &b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Values plus_scaled(Values a, double scale, const Values &b) {
    std::ranges::transform(a, b, a.begin(), [&](double x, double y) { return x + scale * y; });
    return a;
}

size_t input_named(const Operator &op, std::string_view name) {
    return std::ranges::find(op.inputs, name, &Input::name) - op.inputs.begin();
}

// Returns the call's result when one of its inputs is moved by step * direction.
Values result_moved(const RandomCall &call, Tensors inputs, size_t input, double step,
                    const Values &direction) {
    inputs[input] = tensor_of(f64, inputs[input].shape(),
                              plus_scaled(values_of(inputs[input]), step, direction));
    return values_of(results_of(*call.op, inputs, call.arguments)[0]);
}

Arguments arguments_of(const GradientCall &backward, const Operator &op,
                       const RandomCall &forward) {
    Arguments arguments = shared_arguments(*forward.op, forward.arguments, op);
    for (const auto &[name, source] : backward.renamed) {
        arguments.set(arguments.index_of(name), forward.arguments[source]);
    }
    for (const auto &[name, word] : backward.words) {
        const size_t index = arguments.index_of(name);
        arguments.set(index, op.parameters[index].defaults_to(word).fallback);
    }
    return arguments;
}

// Follows the rule, and returns the gradients by the index of their input.
std::map<size_t, Values> gradients_by_rule(const RandomCall &call, const Tensors &inputs,
                                           const Tensor &dy) {
    const GradientRule &rule = call.op->gradient;
    std::map<size_t, Values> gradients;
    for (const GradientCall &backward : rule.calls) {
        const Operator *op = find_operator(backward.op);
        require(op != nullptr, "there is no operator called {}", backward.op);
        Tensors operands;
        for (const std::string_view name : backward.operands) {
            operands.push_back(name == kUpstream ? dy : inputs.at(input_named(*call.op, name)));
        }
        const Tensors results = results_of(*op, operands, arguments_of(backward, *op, call));
        for (size_t i = 0; i < results.size(); ++i) {
            gradients[input_named(*call.op, backward.with_respect_to.at(i))] =
                values_of(results[i]);
        }
    }
    if (!rule.squaring_flag.empty() && call.arguments.flag(rule.squaring_flag)) {
        Values &dx = gradients.at(0);
        std::ranges::transform(dx, values_of(inputs[0]), dx.begin(),
                               [](double share, double x) { return 2 * x * share; });
    }
    return gradients;
}

void expect_rule_to_give_the_slope(const RandomCall &call, Random &random) {
    const Tensors inputs = call.noisy_inputs(random);
    const Tensor dy = noise(random, f64, shape_vector(call.outputs[0]));
    const std::map<size_t, Values> gradients = gradients_by_rule(call, inputs, dy);
    for (size_t i = 0; i < inputs.size(); ++i) {
        const Input &input = call.op->inputs[i];
        const bool is_called_for =
            !input.is_side_input && input.name != call.op->gradient.coordinates;
        ASSERT_EQ(gradients.contains(i), is_called_for) << input.name;
        if (is_called_for) {
            constexpr double kStep = 1e-7;
            const Values direction = values_of(noise(random, f64, inputs[i].shape()));
            const Values change = plus_scaled(result_moved(call, inputs, i, kStep, direction), -1,
                                              result_moved(call, inputs, i, -kStep, direction));
            const double slope = dot(values_of(dy), change) / (2 * kStep);
            ASSERT_EQ(gradients.at(i).size(), direction.size()) << input.name;
            EXPECT_NEAR(dot(gradients.at(i), direction), slope, 1e-5 * (1 + std::abs(slope)))
                << input.name;
        }
    }
}

TEST(GradientRules, GiveTheSlopeOfCallsThatPipelinesAlsoDifferentiate) {
    for_seeds(6, [](Random &random) {
        for (const Operator *op : catalogue()) {
            if (!op->gradient.calls.empty()) {
                const RandomCall call = random_call(*op, random, {.types = {f64}});
                SCOPED_TRACE(call.text());
                EXPECT_NE(call.traits().gradient, Gradient::none);
                expect_rule_to_give_the_slope(call, random);
            }
        }
    });
}

// A pipeline gives a linear operator's adjoint only dy, so its slope must not depend on its input.
TEST(GradientRules, CallAnOperatorLinearOnlyIfItIs) {
    int checked = 0;
    for_seeds(6, [&](Random &random) {
        for (const Operator *op : catalogue()) {
            const RandomCall call = random_call(*op, random, {.types = {f64}});
            if (call.traits().gradient != Gradient::linear) {
                continue;
            }
            const Tensors inputs = call.noisy_inputs(random);
            const Values direction = values_of(noise(random, f64, inputs[0].shape()));
            const auto at = [&](double step) {
                return result_moved(call, inputs, 0, step, direction);
            };
            EXPECT_TRUE(are_close(plus_scaled(at(-1), 1, at(1)), plus_scaled(at(0), 1, at(0)),
                                  {1e-9, 1e-9}))
                << call.text();
            ++checked;
        }
    });
    EXPECT_GT(checked, 60);
}

} // namespace
} // namespace sylvite::test
