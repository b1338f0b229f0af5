// This counts the instructions that an expression takes once it is vectorised. The counts are
// rough: a slow instruction counts as several, by the time for which it holds up the others.
#pragma once

#include "generators/algorithms/image.h"

namespace sylvite::stages {

// This is the count for each element that scalar code looks up in a table.
constexpr double kLookupInstructions = 3;

// Returns the width of a register as counts take it. They are weighed against constants that were
// fitted under AVX2, so a wider register counts as one of those.
inline double counted_register_bytes(const Halide::Target &target) {
    return std::min(target.natural_vector_size<uint8_t>(), 32);
}

// Returns the count for each element of `values`, which share their common nodes, in vectors that
// run along `axis`. What does not vary along it is free.
double instructions_in(const std::vector<Halide::Expr> &values, const Halide::Var &axis,
                       const Halide::Target &target);

// A formula's vector operations, and the most of them that must follow one another.
struct Steps {
    int count, depth;

    // There is little else to do while each step waits for the one before, as in a logarithm.
    // Chains as long as a power's do not overlap even where each channel has one.
    [[nodiscard]] bool is_long_chain() const {
        return depth >= 16 && count <= (depth >= 48 ? 5 : 3) * depth;
    }
    // So many values are live at once that they fill the registers, as in a sorting network.
    [[nodiscard]] bool is_wide() const { return count >= 64 && count >= 5 * depth; }
};

Steps steps_in(const std::vector<Halide::Expr> &values, const Halide::Var &axis);

// Returns the widest type of what varies along `axis` in `values`, leaving out indices.
Halide::Type widest_in(const std::vector<Halide::Expr> &values, const Halide::Var &axis);

} // namespace sylvite::stages
