// Small valid calls of any operator, drawn from its description alone.
#pragma once

#include "runtime/catalogue/description/operator.h"
#include "tests/support/calls.h"

namespace sylvite::test {

struct RandomCall {
    const Operator *op;
    Arguments arguments;
    std::vector<TensorType> inputs{};
    OutputTypes outputs{};

    [[nodiscard]] Traits traits() const { return op->traits(inputs, arguments); }
    // Spells the call as a chain does.
    [[nodiscard]] std::string text() const;
    // Returns inputs full of noise that the call accepts.
    [[nodiscard]] Tensors noisy_inputs(Random &random) const;
};

// These steer a draw. What they leave open is chosen at random.
struct CallWishes {
    std::vector<ElementType> types{}; // There is one for each input, as far as they go.
    int channels = 0;                 // These are the first input's.
    std::vector<std::pair<std::string_view, int>> arguments{};
    std::vector<int> numbers{}; // Whole numbers among the other arguments are often one of these.
    int lanes = 0; // Unless this is 0, the width is whole vectors of so many, and often the depth.
    int min_height = 6;
    bool has_many_weights = false; // Lists and matrices are those of a large blur.
    bool may_be_large = false;     // Some sizes and arguments may be many times the usual.
};

// Makes one draw, and returns none if the operator refuses it or its result is tiny or huge.
std::optional<RandomCall> try_random_call(const Operator &op, Random &random,
                                          const CallWishes &wishes);
// Draws until a call is accepted.
RandomCall random_call(const Operator &op, Random &random, const CallWishes &wishes = {});

// Runs the operator itself, with none of the treatment of pictures that a chain adds.
Tensors results_of(const Operator &op, const Tensors &inputs, const Arguments &arguments);

// Returns `to`'s arguments, with the values of those that have the same name in a call of `from`.
Arguments shared_arguments(const Operator &from, const Arguments &given, const Operator &to);

std::vector<int64_t> shape_vector(const TensorType &type);

// Returns whole numbers across the range of an integer type, or floats from -1 to 1.
Tensor noise(Random &random, ElementType type, const std::vector<int64_t> &shape);

} // namespace sylvite::test
