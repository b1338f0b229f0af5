// The check that every operator gets.
#pragma once

#include "tests/support/calls.h"

namespace sylvite::test {

struct Operand {
    ElementType type;
    Planes planes;
    bool is_matrix = false; // Then it is passed as [h, w] in either layout.
};

// Runs `op(arguments)` in a random layout, on guarded and sometimes strided memory, at each SIMD
// level. Results must be close to `wanted`, with equal bits on one thread and on several.
void expect_results(Random &random, const std::string &op, const std::string &arguments,
                    const std::vector<Operand> &inputs, const std::vector<Operand> &wanted,
                    Tolerance tolerance = {});

// `backward` takes the inputs of `forward` if `takes_inputs`, and then dy. All are f64.
void expect_true_gradient(Random &random, const std::string &forward, const std::string &backward,
                          const Tensors &inputs, bool takes_inputs);

// f64 [n, h, w, c], from -1 to 1.
Tensor random_f64(Random &random, const std::vector<int64_t> &shape);

} // namespace sylvite::test
