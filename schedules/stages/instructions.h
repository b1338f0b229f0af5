// This counts the instructions that an expression takes once it is vectorised. The counts are
// rough: a slow instruction counts as several, by the time for which it holds up the others.
#pragma once

#include "generators/algorithms/image.h"

namespace sylvite::stages {

// This is the count for each element that scalar code looks up in a table.
constexpr double kLookupInstructions = 3;

// Returns the count for each element of `values`, which share their common nodes, in vectors that
// run along `axis`. What does not vary along it is free.
double instructions_in(const std::vector<Halide::Expr> &values, const Halide::Var &axis,
                       const Halide::Target &target);

// Says whether `values` take many steps in a row, with little else to do while each waits for the
// one before. A logarithm is such a chain.
bool is_long_chain(const std::vector<Halide::Expr> &values, const Halide::Var &axis);

// Returns the widest type of what varies along `axis` in `values`, leaving out indices.
Halide::Type widest_in(const std::vector<Halide::Expr> &values, const Halide::Var &axis);

} // namespace sylvite::stages
