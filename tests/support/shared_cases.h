// The reference cases, whose results come from outside implementations.
#pragma once

#include "tests/support/calls.h"

namespace sylvite::test {

struct SharedCase {
    std::string op;
    std::string arguments; // As in a chain.
    Tensors inputs;
    bool must_fail;
};

// `compute` gives a case's results, or throws Error to refuse it.
void expect_shared_cases_pass(const std::function<Tensors(const SharedCase &)> &compute);

} // namespace sylvite::test
