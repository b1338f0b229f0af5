// A chain of prebuilt operators, run one after another. An empty one gives back its input.
#pragma once

#include "generators/language/binding.h"
#include "sylvite/tensor.hpp"

namespace sylvite {

class Chain {
public:
    explicit Chain(const std::string &text);

    [[nodiscard]] const std::vector<language::BoundCall> &calls() const { return calls_; }

    // Both refuse a number of files that does not suit the chain's ends.
    void require_inputs(size_t count) const;
    void require_outputs(size_t count) const;

    // The type of the first input, and then of each call's first result.
    [[nodiscard]] std::vector<TensorType> types(std::vector<TensorType> inputs) const;

    // These take what types() gives for a picture. While its alpha channel lasts, alpha=true
    // becomes the default.
    [[nodiscard]] Chain weighing_by_alpha(std::span<const TensorType> types) const;
    // Whether its colour profile still describes the result.
    [[nodiscard]] bool keeps_colour_space(std::span<const TensorType> types) const;

    // The results are in C order.
    std::vector<Tensor> run(sylvite_context *context, std::vector<Tensor> tensors) const;

    // Runs `action`, and points any refusal at `call`.
    template <typename Action>
    auto blame(const language::BoundCall &call, const Action &action) const {
        return source_.blame(call.name.span, call.name.text, action);
    }

private:
    language::Source source_;
    std::vector<language::BoundCall> calls_;
};

} // namespace sylvite
