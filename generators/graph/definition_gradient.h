// Reverse-mode differentiation within definitions by index and scatters.
#pragma once

#include "generators/graph/builder.h"

namespace sylvite::language {

// Whether a small change to operand i can change the term.
inline bool passes_change(const Term &term, size_t i) {
    return (term.kind == Term::Kind::function && language::passes_change(term.function, i)) ||
           (term.kind == Term::Kind::reduction && term.reduction < Reduction::argmin && i == 0);
}

// For each term, whether a small change to it can change the node's result. Indices count as
// constants, and so does what is only compared or rounded.
std::vector<bool> find_sensitive_terms(const Definition &definition);

// Returns the share of `dy`, the gradient for node `id`, that goes to each tensor which it reads
// and which `varies`.
std::map<NodeId, NodeId> definition_adjoints(Builder &builder, NodeId id, NodeId dy,
                                             const std::vector<bool> &varies);

} // namespace sylvite::language
