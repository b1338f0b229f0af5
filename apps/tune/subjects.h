// The two kinds of thing that can be tuned.
#pragma once

#include "apps/pipelines/loaded_pipeline.h"
#include "apps/tune/noise.h"
#include "generators/emit/pipeline/pipeline.h"
#include "generators/tuning/subject.h"

namespace sylvite::tuning {

struct Request {
    aot::Machine machine;
    std::vector<NamedShapes> shapes; // For each call of the mix.
    std::function<Context()> context;
};

// If `pipeline` has a gradient, that is what is tuned.
std::unique_ptr<Subject> pipeline_subject(const aot::Pipeline &pipeline, const Request &request,
                                          const LoadedPipeline::Params &params = {});

// The prebuilt kernel that `call` runs on inputs of `types`, of which the last repeats. Each of an
// operator's results has a kernel of its own, and `result` names one, or is empty for the first.
std::unique_ptr<Subject> operator_subject(const std::string &call,
                                          const std::vector<ElementType> &types,
                                          const Request &request, const std::string &result = "");

// Sizes off every vector and tile, for the checks. Each gives some for successive axes.
inline constexpr std::array<std::array<int64_t, 3>, 6> kOddSizes{
    {{1, 1, 1}, {2, 2, 2}, {3, 5, 2}, {2, 38, 70}, {67, 131, 3}, {134, 6, 38}}};

} // namespace sylvite::tuning
