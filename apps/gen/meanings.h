// Follows the meaning of the inputs through a pipeline's graph, to say how its outputs are written.
// It changes nothing that the pipeline computes.
#pragma once

#include "apps/picture/meaning.h"
#include "apps/pipelines/loaded_pipeline.h"
#include "generators/graph/graph.h"

namespace sylvite {

struct Inheritance {
    size_t source; // The input whose metadata the output takes.
    Meaning meaning;
};

// One for each output that can be computed. `meanings` are those of `inputs`, which the pipeline
// has accepted.
std::vector<Inheritance> meanings_of_outputs(const language::Graph &graph,
                                             std::span<const Tensor> inputs,
                                             std::span<const Meaning> meanings,
                                             const LoadedPipeline::Params &params);

} // namespace sylvite
