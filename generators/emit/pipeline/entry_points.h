// The C functions of a pipeline. They are written as Halide statements, so that any target needs
// no C compiler.
#pragma once

#include "generators/graph/graph.h"

#include <Halide.h>

namespace sylvite::aot {

// Symbols that take the same arguments. If one fails, the next is run.
using Alternatives = std::vector<std::string>;

struct PlannedFunction {
    std::string name;
    const language::Graph *graph;
    std::string plan;
};

// The first function also gets its shape query. Plans count `kernels` from 0.
Halide::Module entry_points(const std::vector<PlannedFunction> &functions,
                            const std::vector<Alternatives> &kernels, const Halide::Target &target);

} // namespace sylvite::aot
