// A chain of prebuilt operators, run one after another.
#pragma once

#include "generators/language/binding.h"
#include "sylvite/tensor.hpp"

namespace sylvite {

class Chain {
public:
    explicit Chain(const std::string &text);

    // Both refuse a number of files that does not suit the chain's ends.
    void require_inputs(size_t count) const;
    void require_outputs(size_t count) const;

    // The results are in C order.
    std::vector<Tensor> run(sylvite_context *context, std::vector<Tensor> tensors) const;

private:
    language::Source source_;
    std::vector<language::BoundCall> calls_;
};

} // namespace sylvite
