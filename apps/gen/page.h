// Runs a compiled pipeline on one page of a job's files: in strips if it is local, or else whole.
#pragma once

#include "apps/jobs/job.h"
#include "apps/pipelines/loaded_pipeline.h"
#include "generators/graph/graph.h"

namespace sylvite {

class PageRunner {
public:
    // `graph` is the one that was built for `loaded`, and must outlive this.
    PageRunner(const language::Graph &graph, LoadedPipeline loaded, LoadedPipeline::Params params);

    // Several threads may call this at once.
    void run(const Context &context, io::Conversion &files, Times &times) const;

private:
    // The axis of a tensor that runs down its rows has this size, and no other axis has.
    [[nodiscard]] bool is_cut(const language::Port &port) const;
    [[nodiscard]] bool can_stream(const io::Conversion &files) const;
    // It returns false, having read nothing, if the page is better run whole.
    bool stream(int threads, io::Conversion &files, Times &times) const;
    void run_whole(const Context &context, io::Conversion &files, Times &times) const;
    // These need only the inputs' shapes.
    [[nodiscard]] std::vector<TensorType> output_types(std::span<const Tensor> inputs) const;

    const language::Graph &graph_;
    LoadedPipeline loaded_;
    LoadedPipeline::Params params_;
    std::vector<language::Port> inputs_, outputs_; // A gradient that does not exist is left out.

    Size height_; // Of the first output.
    // How many rows beyond its own a strip needs. There is none if the pipeline is not local.
    std::optional<int64_t> halo_;
    int64_t row_period_ = 1; // This is as in Traits.
};

} // namespace sylvite
