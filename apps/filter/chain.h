// A chain of prebuilt operators, run one after another. An empty one gives back its input.
#pragma once

#include "apps/filter/step.h"

namespace sylvite {

struct ChainCall : language::BoundCall {
    bool chooses_alpha; // Whether its text gives alpha=.
};

class Chain {
public:
    explicit Chain(const std::string &text);

    [[nodiscard]] std::span<const ChainCall> calls() const { return calls_; }

    // Both refuse a number of files that does not suit the chain's ends.
    void require_inputs(size_t count) const;
    void require_outputs(size_t count) const;

    // Runs `action`, and points any refusal at `call`.
    template <typename Action>
    auto blame(const language::BoundCall &call, const Action &action) const {
        return source_.blame(call.name.span, call.name.text, action);
    }

private:
    language::Source source_;
    std::vector<ChainCall> calls_;
};

// A chain for inputs of certain types, of which the first has a certain meaning.
struct FittedChain {
    // Makes every check that needs no data. `chain` must outlive this.
    FittedChain(const Chain &chain, std::vector<TensorType> inputs, Meaning first)
        : FittedChain(chain, chain.calls(), std::move(inputs), std::move(first)) {}
    // Likewise, for some of the chain's calls, or others that stand in for them.
    FittedChain(const Chain &chain, std::span<const ChainCall> calls,
                std::vector<TensorType> inputs, Meaning first);

    const Chain &chain;
    std::vector<Step> steps;
    std::vector<TensorType> types; // Of the first input, and then of each step's first result.
    Meaning meaning;               // Of the results.

    // The results are on the host, in C order.
    std::vector<Tensor> run(sylvite_context *context, std::vector<Tensor> tensors) const;
};

} // namespace sylvite
