// One call of a chain, fitted to the picture that reaches it.
#pragma once

#include "apps/filter/adapter.h"
#include "generators/language/binding.h"
#include "sylvite/tensor.hpp"

namespace sylvite {

struct Step {
    // `chooses_alpha` says that the call's text gives alpha=, which is then left to the operator.
    Step(const language::BoundCall &written, bool chooses_alpha, std::vector<TensorType> inputs,
         const Meaning &before);

    language::BoundCall call; // With the defaults that suit the picture.
    TensorType input;         // The first, as it arrives.
    TensorType given, made;   // The first input and result, as the operator sees them.
    std::vector<TensorType> results;
    Meaning meaning; // Of the results.
    Adapter adapter;

    // Whether the adapter has work before the operator, and after it.
    [[nodiscard]] bool prepares() const {
        return adapter.changes_input() || given.type != input.type;
    }
    [[nodiscard]] bool finishes() const {
        return adapter.changes_result() || made.type != results[0].type;
    }

    // On whole tensors. The results are in C order, and may stay on the device unless `is_last`.
    std::vector<Tensor> run(sylvite_context *context, std::vector<Tensor> tensors,
                            bool is_last) const;
};

} // namespace sylvite
