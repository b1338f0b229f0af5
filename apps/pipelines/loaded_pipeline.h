// A compiled pipeline, loaded into this process.
#pragma once

#include "runtime/core/plan.h"
#include "sylvite/tensor.hpp"

#include <filesystem>
#include <map>

namespace sylvite {

class LoadedPipeline {
public:
    using Params = std::map<std::string, double, std::less<>>;
    using Described = std::span<const DLTensor *const>;

    // `function` is the name of one in the shared library.
    LoadedPipeline(const std::filesystem::path &library, const std::string &function);

    [[nodiscard]] const Plan &plan() const { return *entry_.plan; }
    [[nodiscard]] std::vector<PlanValue> values(PlanValue::Kind kind) const;
    [[nodiscard]] std::vector<std::string_view> names(PlanValue::Kind kind) const;

    [[nodiscard]] std::vector<sylvite_shape> output_shapes(Described inputs,
                                                           const Params &params) const;
    // Uninitialised tensors for its results. There is none for a gradient that does not exist.
    [[nodiscard]] std::vector<Tensor> allocate_outputs(std::span<const Tensor> inputs,
                                                       const Params &params = {}) const;

    // Params that are left out take their defaults. `outputs` are as allocate_outputs gives them.
    // `group_seconds` gets each kernel's time.
    void run(sylvite_context *context, std::span<const Tensor> inputs, const Params &params,
             std::span<const Tensor> outputs, std::vector<double> *group_seconds = nullptr) const;
    // Likewise, but with every output. A gradient's optional tensors may be null.
    void run_described(sylvite_context *context, Described inputs, const Params &params,
                       Described outputs, std::vector<double> *group_seconds = nullptr) const;

private:
    void require_count(PlanValue::Kind kind, size_t count) const;
    void require_known(const Params &params) const;
    [[nodiscard]] uint64_t bits_of(const PlanValue &param, const Params &params) const;

    std::shared_ptr<void> library_;
    PipelineEntry entry_{};
};

} // namespace sylvite
