// One call of a chain, fitted to the picture that reaches it.
#pragma once

#include "apps/filter/adapter.h"
#include "generators/syntax/binding.h"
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

    // Weighting by an alpha that is all white changes no bit of a rank filter's result, and bytes
    // are ranked several times as fast as floats.
    bool skips_opaque = false;

    // Whether the operator needs the adapter at all for this input.
    [[nodiscard]] bool adapts(const StripView &rows) const {
        return (prepares() || finishes()) && !(skips_opaque && adapter.is_opaque(rows));
    }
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

private:
    void treat_alpha(AlphaUse use, const Meaning &before);
    void set_scales(const PictureEffect &effect, const Meaning &before, bool returns_to_type);
};

} // namespace sylvite
