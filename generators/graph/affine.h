// Indices as affine functions of their variables, from which footprints and adjoints follow.
#pragma once

#include "generators/graph/terms.h"

namespace sylvite::language {

// The sum of `offset` and of each part times its step, divided by `divisor` and rounded down. A
// part is a variable, or else a term that is not affine. The divisor is at least 1.
struct Affine {
    std::map<TermId, Size> steps{};
    Size offset = 0;
    Size divisor = 1;
};

Affine affine_of(Terms &terms, TermId index);

// Says whether `variable` is a part, and no other part depends on it.
bool is_linear_in(const Terms &terms, const Affine &affine, TermId variable);

// The most by which `index` may lie outside an axis of this extent. It is 0 or less if it cannot.
double overhang(Terms &terms, TermId index, const Size &extent);

// `indices` are the variables of the result's axes.
Reach reach_of(Terms &terms, TermId index, const std::vector<TermId> &indices);

} // namespace sylvite::language
